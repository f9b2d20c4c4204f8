package cuda

import (
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/policy"
)

// A fault in any kernel of the process stops every copy. If it stopped a sort's download, the
// slice would be left with some elements twice and others gone. The built-in kernels do not
// fault, so a sort pays for a backup only in a process that has compiled C++ of its own.

// userCode records whether the process has compiled any.
var userCode userCodeState

type userCodeState struct {
	present atomic.Bool
	mu      sync.RWMutex // held for reading by each sort that has no backup
}

// announce must precede the first launch of a user's code. It waits for the sorts that have no backup.
func (u *userCodeState) announce() {
	if !u.present.Load() {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.present.Store(true)
	}
}

// prepareBackups gives a sort's slices the memory for a backup, if they need one. Call release when the sort ends.
func prepareBackups(keys, vals *operand) (release func()) {
	userCode.mu.RLock()
	if !userCode.present.Load() {
		return userCode.mu.RUnlock
	}
	userCode.mu.RUnlock()
	loan := policy.Borrow[byte](policy.Par, len(keys.Bytes)+len(vals.Bytes))
	keys.backup, vals.backup = loan.Data[:len(keys.Bytes)], loan.Data[len(keys.Bytes):]
	return loan.Return
}
