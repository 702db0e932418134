package modelfile

import (
	"encoding/binary"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestADanglingLinkIsFollowedAndItsFolderSynced(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("store/links", 0o700))
	for link, target := range map[string]string{"links": "store/links", "store/links/next": "../v2", "current": "links/next", "loop": "loop"} {
		require.NoError(t, os.Symlink(target, link))
	}
	var synced []string
	original := syncFolder
	t.Cleanup(func() { syncFolder = original })
	syncFolder = func(folder string) error {
		synced = append(synced, contentOf(t, folder+"v2"))
		return original(folder)
	}
	require.NoError(t, Save("current", sample()))
	require.Equal(t, []string{string(written(t, sample()))}, synced)
	require.Equal(t, synced[0], contentOf(t, "store/v2"))

	require.NoError(t, Remove("current", Model))
	require.NoFileExists(t, "store/v2")
	target, err := os.Readlink("current")
	require.NoError(t, err)
	require.Equal(t, "links/next", target)
	require.ErrorIs(t, Save("loop", sample()), syscall.ELOOP)
}

func TestOwnerAndModeStay(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("m", nil, 0o600))
	require.NoError(t, os.Chown("m", 1234, 5678))
	require.NoError(t, Save("m", sample()))
	require.NoError(t, Output{Path: "beside", Like: "m"}.Create(nil))
	for _, path := range []string{"m", "beside"} {
		var stat unix.Stat_t
		require.NoError(t, unix.Stat(path, &stat))
		require.Equal(t, []uint32{1234, 5678, 0o600}, []uint32{stat.Uid, stat.Gid, stat.Mode & 0o777})
	}
}

func TestAnAccessControlListStays(t *testing.T) {
	t.Chdir(t.TempDir())
	// Version 2, then a tag, rights and an ID for each of user::rw- user:1234:r-- group::--- mask::r-- other::---.
	const nobody = 1<<32 - 1
	list, err := binary.Append(nil, binary.LittleEndian, []uint32{2, 0x6_0001, nobody, 0x4_0002, 1234, 0x04, nobody, 0x4_0010, nobody, 0x20, nobody})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("m", nil, 0o600))
	if err := unix.Setxattr("m", aclAttribute, list, 0); err != nil {
		t.Skip("this file system has no such lists: ", err)
	}
	require.NoError(t, Save("m", sample()))
	got := make([]byte, len(list))
	_, err = unix.Getxattr("m", aclAttribute, got)
	require.NoError(t, err)
	require.Equal(t, list, got)
}
