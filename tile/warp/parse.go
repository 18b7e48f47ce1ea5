package warp

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/strided/strided/layout/cute"
)

// A scheduleClause is one clause of a schedule's text. Its pattern's groups are integers.
type scheduleClause struct {
	name    string
	pattern *regexp.Regexp
	apply   func(s *Schedule, values []int) error
}

// newClause compiles a pattern in which N is an integer, X separates two sizes, and _ follows a keyword.
func newClause(name, pattern string, apply func(s *Schedule, values []int)) scheduleClause {
	pattern = strings.NewReplacer("N", `(-?\d+)`, "X", ` ?[x×*] ?`, "_", ` ?(?:[=:]|of|to)? ?`).Replace(pattern)
	return scheduleClause{name, regexp.MustCompile(`^(?:` + pattern + `)(?:$| ?[,;] ?(?:and )?| and | )`), func(s *Schedule, values []int) error {
		apply(s, values)
		return nil
	}}
}

func listScheduleClauses() []scheduleClause {
	swizzle := newClause("swizzle", `(?:swizzle_)?(?:sw|swizzle)? ?[<(] ?N ?, ?N ?, ?N ?[>)](?:\{\})?`, nil)
	swizzle.apply = func(s *Schedule, v []int) (err error) {
		s.Arrangement.Swizzle, err = cute.NewSwizzle(v[0], v[1], v[2])
		return err
	}
	return []scheduleClause{
		newClause("tile", `tile_NXN`, func(s *Schedule, v []int) { s.Tile.TileRows, s.Tile.TileCols = v[0], v[1] }),
		newClause("patches", `patch(?:es)?_NXN`, func(s *Schedule, v []int) { s.Tile.CountRows, s.Tile.CountCols = v[0], v[1] }),
		newClause("threads", `threads_NXN`, func(s *Schedule, v []int) { s.Threads.H, s.Threads.W = v[0], v[1] }),
		newClause("loads", `loads?_N`, func(s *Schedule, v []int) { s.LoadVector = v[0] }),
		newClause("stores", `stores?_N`, func(s *Schedule, v []int) { s.StoreVector = v[0] }),
		newClause("alignment", `align(?:ed)?_N(?: bytes)?`, func(s *Schedule, v []int) { s.AlignBytes = v[0] }),
		newClause("padding", `pad(?:ding)?_N (?:after )?every N`, func(s *Schedule, v []int) { s.Arrangement.PadBy, s.Arrangement.PadEvery = v[0], v[1] }),
		swizzle,
		newClause("padding", `no swizzle or padding`, func(*Schedule, []int) {}),
		newClause("stage", `no stage|direct`, func(s *Schedule, _ []int) { s.Direct = true }),
		newClause("order", `destination order|order_destination`, func(s *Schedule, _ []int) { s.Order = ByDestination }),
		newClause("order", `source order|order_source`, func(s *Schedule, _ []int) { s.Order = BySource }),
		newClause("order", `nearest order|order_nearest`, func(s *Schedule, _ []int) { s.Order = ByNearest }),
	}
}

// ParseSchedule reads a schedule as [Schedule.String] prints it:
//
//	tile 32×64, threads 8×32, loads of 4, stores of 4, swizzle Sw<3,2,5> and padding of 4 after every 256,
//	aligned to 32 bytes, patches of 1×2, source order
//
// Only the tile and the threads are required. The clauses may come in any order and letter case, x may
// replace ×, and = may replace "of": "tile=32x32 threads=8x32 pad=1 every 32".
func ParseSchedule(text string) (Schedule, error) {
	const maxTextBytes = 1 << 10
	if len(text) > maxTextBytes {
		return Schedule{}, fmt.Errorf("%w: the schedule has %d bytes, expected at most %d", ErrLimit, len(text), maxTextBytes)
	}
	s, seen, clauses := Schedule{Tile: Block(0, 0)}, map[string]bool{}, listScheduleClauses()
	rest := strings.Trim(strings.ToLower(strings.Join(strings.Fields(text), " ")), "\ufeff\"'` ")
	for rest = strings.TrimPrefix(rest, "schedule "); rest != ""; {
		name, length, err := parseClause(&s, clauses, rest)
		if err == nil && seen[name] {
			err = fmt.Errorf("%q sets the %s a second time", strings.TrimRight(rest[:length], ",; "), name)
		}
		if err != nil {
			return Schedule{}, fmt.Errorf("%w: schedule: %w", ErrInvalid, err)
		}
		seen[name], rest = true, rest[length:]
	}
	if !seen["tile"] || !seen["threads"] {
		return Schedule{}, fmt.Errorf("%w: schedule = %q, expected at least a tile and threads, as in \"tile 32x32, threads 8x32\"", ErrInvalid, text)
	}
	if err := s.check(); err != nil {
		return Schedule{}, err
	}
	return s, nil
}

// parseClause applies the clause at the start of text, and returns its name and length.
func parseClause(s *Schedule, clauses []scheduleClause, text string) (name string, length int, err error) {
	for _, clause := range clauses {
		match := clause.pattern.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		values := make([]int, len(match)-1)
		for i := range values {
			if values[i], err = strconv.Atoi(match[i+1]); err != nil {
				return "", 0, fmt.Errorf("%s: %s overflows an int", clause.name, match[i+1])
			}
		}
		return clause.name, len(match[0]), clause.apply(s, values)
	}
	return "", 0, fmt.Errorf("cannot parse %.40q, expected one of: tile RxC, threads HxW, loads of N, stores of N, swizzle Sw<B,M,S>, "+
		"padding of N after every M, aligned to N bytes, patches of RxC, no stage, destination order, source order, nearest order", text)
}
