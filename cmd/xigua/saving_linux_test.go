package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestRetrainingThroughALinkKeepsOwnerAndMode(t *testing.T) {
	workspace(t)
	require.NoError(t, os.Symlink("v1", "m"))
	succeed(t, "train iris.csv -o m --hidden 2 --epochs 1", "")
	owner := os.Geteuid()
	if owner == 0 {
		owner = 1234
	}
	require.NoError(t, os.Chown("v1", owner, -1))
	require.NoError(t, os.Chmod("v1", 0o600))
	interrupt(t, "train digits.csv -o m"+slowFit)
	succeed(t, "train iris.csv -o m --hidden 3 --epochs 1", "")
	interrupt(t, "cv digits.csv -o m"+slowFit)
	require.Len(t, checkpoints(), 2)
	for _, path := range append(checkpoints(), "v1") {
		var stat unix.Stat_t
		require.NoError(t, unix.Lstat(path, &stat))
		require.Equal(t, []uint32{uint32(owner), unix.S_IFREG | 0o600}, []uint32{stat.Uid, stat.Mode}, path)
	}
	require.Equal(t, read(t, "v1"), read(t, "m"))
}

// onTerminal returns what a command shows on a new pseudo-terminal.
func onTerminal(t *testing.T, line string) string {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip("there are no pseudo-terminals: ", err)
	}
	defer screen.Close()
	require.NoError(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	go func() {
		defer terminal.Close()
		run(t.Context(), strings.Fields(line), nil, terminal, terminal)
	}()
	shown, _ := io.ReadAll(screen) // which ends in an error once the other side is closed
	return strings.ReplaceAll(string(shown), "\r\n", "\n")
}

func TestPredictionsOnATerminalStayText(t *testing.T) {
	trainOnControls(t)
	for _, flags := range []string{"", " --proba --keep note", " --json --keep note"} {
		shown := onTerminal(t, "predict m t.csv"+flags)
		require.Contains(t, shown, spelledClass)
		require.NotRegexp(t, rawControl, shown)
	}
}
