package resident

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/raw"
)

func TestBlocksAreFoundFreedAndReplaced(t *testing.T) {
	const base = 0x2000 // which no system maps
	ownerAt := func(offset uintptr) any {
		b, found := Find(base + offset)
		if !found {
			return "host"
		}
		return b.Owner
	}
	owners := func() []any {
		return []any{ownerAt(0), ownerAt(10), ownerAt(19), ownerAt(20), ownerAt(99), ownerAt(100)}
	}
	require.False(t, Exists())
	Add(Block{base, base + 100, "a"})
	require.Equal(t, []any{"a", "a", "a", "a", "a", "host"}, owners())
	Free(base)
	require.Equal(t, []any{nil, nil, nil, nil, nil, "host"}, owners())
	Add(Block{base + 10, base + 20, "b"})
	Add(Block{base + 90, base + 200, "c"})
	require.Equal(t, []any{nil, "b", "b", nil, "c", "c"}, owners())
	FreeIf(func(owner any) bool { return owner == "b" })
	Add(Block{base, base + 90, "d"})
	require.Equal(t, []any{"d", "d", "d", "d", "c", "c"}, owners())
	require.Len(t, blocks, 2)

	reused := raw.Address(hostMemory[:])
	Add(Block{reused, reused + 8, "e"})
	Free(reused)
	_, found := Find(reused)
	require.False(t, found, "freed addresses that the host can read are the host's")
}

var hostMemory [8]byte
