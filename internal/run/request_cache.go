package run

import (
	"sync"

	"github.com/strided/strided/internal/plan"
	"github.com/strided/strided/layout"
)

// stepCacheSize is the number of blocked copies that each CPU remembers.
const stepCacheSize = 16

// A stepCache has the step lists of recent one-shot calls with blocked or padded layouts, whose
// nests would cost more to rebuild than to run. Its entries are replaced in FIFO order.
type stepCache struct {
	hashes     [stepCacheSize]uint64
	keys       [stepCacheSize]stepKey
	operations [stepCacheSize]plan.Operation
	lists      [stepCacheSize]*stepList
	nextIndex  int

	// The results of getPaddedSpan, direct-mapped by the hash of the layout.
	paddedLayouts [stepCacheSize]layout.Layout
	paddedSpans   [stepCacheSize]int
}

// stepCaches needs no lock, and the garbage collector empties it when the calls stop.
var stepCaches = sync.Pool{New: func() any { return new(stepCache) }}

// A stepKey is everything that a step list depends on, except the operation and the layouts' axes.
type stepKey struct {
	target                             *plan.Target
	dstOffset                          int
	trackedAxis                        int
	zeroPad, aliased, hasOperandLayout bool
}

// executeCachedSteps is [Request.Execute] through the step cache.
func (r *Request) executeCachedSteps(to, from *layout.Layout, trackedAxis int, aliased bool) {
	// The steps start at the lowest element, so that views that differ only in their offsets share
	// them. Padding may precede that element.
	dstStart, srcStart := to.Lowest(), from.Lowest()
	if r.ZeroPad {
		dstStart = 0
	}
	var key stepKey // assigned by field, because copying a struct that was just stored stalls
	key.target, key.dstOffset, key.trackedAxis = r.Pointers.GetTarget(), to.Offset()-dstStart, trackedAxis
	key.zeroPad, key.aliased, key.hasOperandLayout = r.ZeroPad, aliased, r.operands.layout != nil
	hash := to.HashAxes()*31 + from.HashAxes()
	cache := stepCaches.Get().(*stepCache)
	list := cache.findList(hash, &key, &r.Operation, to, from, r.operands.layout)
	if list == nil {
		rebasedTo, rebasedFrom := to.WithOffset(key.dstOffset), from.WithOffset(from.Offset()-srcStart)
		list = r.compileSteps(&rebasedTo, &rebasedFrom, trackedAxis, aliased)
		i := cache.nextIndex
		cache.hashes[i], cache.keys[i], cache.operations[i], cache.lists[i], cache.nextIndex = hash, key, r.Operation, list, (i+1)%stepCacheSize
	}
	stepCaches.Put(cache)

	dst, src := r.Dst.Data, r.Src.Data
	r.Dst.Data, r.Src.Data = r.Dst.getAddress(dstStart), r.Src.getAddress(srcStart)
	list.execute(r)
	r.Dst.Data, r.Src.Data = dst, src
}

func (c *stepCache) findList(hash uint64, key *stepKey, operation *plan.Operation, to, from, operands *layout.Layout) *stepList {
	for age := range uint(stepCacheSize) {
		i := (uint(c.nextIndex) - 1 - age) % stepCacheSize
		if c.hashes[i] != hash {
			continue
		}
		if list := c.lists[i]; c.keys[i] == *key && c.operations[i] == *operation && haveSameAxes(&list.to, to) && haveSameAxes(&list.from, from) &&
			(operands == nil || haveSameAxes(&list.operands, operands)) {
			return list
		}
	}
	return nil
}

// haveSameAxes is [layout.Layout.SameAxes] for a valid b. That copies both layouts, which == does not.
func haveSameAxes(a, b *layout.Layout) bool { return *a == *b || a.SameAxes(*b) }

// getCachedPaddedSpan is getPaddedSpan without its allocations, for a repeated layout.
func getCachedPaddedSpan(to *layout.Layout) (span int, err error) {
	cache := stepCaches.Get().(*stepCache)
	i := to.HashAxes() % stepCacheSize
	if cached := &cache.paddedLayouts[i]; cached.Offset() == to.Offset() && haveSameAxes(cached, to) {
		span = cache.paddedSpans[i]
	} else if span, err = getPaddedSpan(to); err == nil {
		*cached, cache.paddedSpans[i] = *to, span
	}
	stepCaches.Put(cache)
	return span, err
}
