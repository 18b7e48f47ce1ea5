package strided

import "github.com/strided/strided/internal/run"

// An Option changes how a call works. One that does not apply to the call is an [ErrOption]. If a
// call has two options of one kind, the later one applies. The zero Option changes nothing.
type Option run.Option

// Workers limits a call to n goroutines, including the caller's; n must be at least 1. By default a
// large copy uses up to GOMAXPROCS goroutines, and a small one only the caller's.
func Workers(n int) Option { return Option(run.NewWorkersOption(n)) }

// ZeroPad also zeroes the padding that completes the destination's last blocks, as its layout's
// constructor added it. dst must be long enough to contain that padding. On a view that slices a
// blocked axis it is an error, because the rest of the block may store another view's elements.
func ZeroPad() Option { return Option(run.NewZeroPadOption()) }

// parseWorkerLimit parses the options of a call to which only [Workers] applies.
func parseWorkerLimit(opts []Option) (int, error) {
	if workerLimit, ok := run.ParseWorkerLimit(opts); ok {
		return workerLimit, nil
	}
	var options run.Options
	err := options.Parse(opts, run.OptionWorkers)
	return options.WorkerLimit, err
}
