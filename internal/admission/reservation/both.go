package reservation

import (
	"sync"
	"time"
)

// headStart is how long a write may hold the second book while it still waits for the first.
const headStart = 250 * time.Millisecond

// Reserver reserves one write in one book.
type Reserver func() (release func(), err error)

// Both reserves in two books at once, so that a write waits for one Lease update and not for two.
// If the first is slow, it gives up the second and takes them in order, or two writes could wait for each other.
func Both(first, second Reserver) (release func(), err error) {
	var releaseSecond func()
	var secondErr error
	var asking sync.WaitGroup
	firstEnded := make(chan struct{})
	asking.Go(func() {
		if releaseSecond, secondErr = second(); secondErr != nil {
			return
		}
		select {
		case <-firstEnded:
		case <-time.After(headStart):
			releaseSecond()
			releaseSecond = nil
		}
	})
	releaseFirst, err := first()
	close(firstEnded)
	asking.Wait()
	if err != nil {
		if releaseSecond != nil {
			releaseSecond()
		}
		return nil, err
	}
	if releaseSecond == nil && secondErr == nil {
		releaseSecond, secondErr = second()
	}
	if secondErr != nil {
		releaseFirst()
		return nil, secondErr
	}
	return func() { releaseSecond(); releaseFirst() }, nil
}
