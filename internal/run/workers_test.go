package run

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParallelForRunsEachPartitionOnce(t *testing.T) {
	for workerCount := 1; workerCount <= 9; workerCount++ {
		for _, blockCount := range []int{1, 2, 7, 64, 1000} {
			var partitionCount atomic.Int32
			runCounts := make([]atomic.Int32, blockCount)
			ParallelFor(workerCount, blockCount, func(index, count int) {
				partitionCount.Store(int32(count))
				runCounts[index].Add(1)
			})
			assert.GreaterOrEqual(t, int(partitionCount.Load()), min(workerCount, blockCount))
			for i := range int(partitionCount.Load()) {
				assert.EqualValues(t, 1, runCounts[i].Load(), "partition %d, %d workers, %d blocks", i, workerCount, blockCount)
			}
		}
	}
}

func TestParallelForPanicsAfterAllWorkersStop(t *testing.T) {
	for failingIndex := range 2 {
		started, failing := make(chan struct{}), make(chan struct{})
		var isFinished atomic.Bool
		assert.PanicsWithValue(t, "fault", func() {
			ParallelFor(2, 2, func(index, _ int) {
				if index == failingIndex {
					<-started
					close(failing)
					panic("fault")
				}
				close(started)
				<-failing
				runtime.Gosched()
				isFinished.Store(true)
			})
		})
		assert.True(t, isFinished.Load())
	}
}

// runBurst makes consecutive calls, and reports whether each had ended all its partitions when it returned.
func runBurst(callCount int) bool {
	for i := range callCount {
		var finishedCount atomic.Int32
		ParallelFor(2+i%3, 12, func(int, int) {
			if i%16 == 0 {
				runtime.Gosched()
			}
			finishedCount.Add(1)
		})
		if finishedCount.Load() != 12 {
			return false
		}
	}
	return true
}

func TestWorkersExitAfterConcurrentBursts(t *testing.T) {
	goroutineCount := runtime.NumGoroutine()
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() { assert.True(t, runBurst(2000)) })
	}
	group.Wait()
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > goroutineCount; time.Sleep(time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "%d goroutines, expected %d", runtime.NumGoroutine(), goroutineCount)
	}
}

// synctest.Test returns only when the goroutines of its bubble have exited, and its clock stands still while they run.
func TestWorkersServeCallsInAndOutOfSynctestBubbles(t *testing.T) {
	for range 20 {
		assert.True(t, runBurst(20))
		synctest.Test(t, func(t *testing.T) { assert.True(t, runBurst(20)) })
	}
}

func TestParallelForDoesNotAllocate(t *testing.T) {
	g := getWorkerGroup()
	assert.Zero(t, testing.AllocsPerRun(200, func() { g.run(3, 12, func(int, int) {}) }))
}
