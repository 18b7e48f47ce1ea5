package benchmark

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// newFakeBatch returns a Batch with a simulated clock that appends name to log on each use.
func newFakeBatch(callDuration time.Duration, name string, log *[]string) Batch {
	return func(callCount int) time.Duration {
		*log = append(*log, name)
		return time.Duration(callCount) * callDuration
	}
}

func TestSamplesAreInterleavedWithinBudget(t *testing.T) {
	var log []string
	config := Config{SampleDuration: time.Millisecond, MinRounds: 2, MaxRounds: 4, Budget: time.Second}
	actual := config.MeasureBatches(newFakeBatch(7, "a", &log), newFakeBatch(time.Microsecond, "b", &log), newFakeBatch(time.Minute, "c", &log))
	assert.Equal(t, []float64{7, 1e3, 60e9}, actual)
	// The estimates precede the rounds. A short call has an untimed call before each sample.
	assert.Regexp(t, `^a+b+c((aa|bb|c){3}){2}((aabb|bbaa){2})$`, strings.Join(log, ""))
}

func TestMedianIgnoresOneOutlier(t *testing.T) {
	batchCount := 0
	actual := Full.MeasureBatches(func(callCount int) time.Duration {
		if batchCount++; batchCount == 4 {
			return time.Hour
		}
		return time.Duration(callCount) * 20 * time.Millisecond
	})
	assert.Equal(t, []float64{20e6}, actual)
}

func TestWarmUpStopsAtCallCountOrBudget(t *testing.T) {
	for callDuration, expected := range map[time.Duration]int{time.Microsecond: maxWarmUpCalls, 100 * time.Microsecond: 200, time.Millisecond: minWarmUpCalls, 300 * time.Millisecond: 4} {
		var log []string
		Config{WarmUpBudget: time.Second}.WarmUpBatch(newFakeBatch(callDuration, "", &log))
		assert.Len(t, log, expected)
	}
}

func TestNewBatchMakesEveryCall(t *testing.T) {
	callCount := 0
	NewBatch(func() { callCount++ })(5)
	assert.Equal(t, 5, callCount)
}
