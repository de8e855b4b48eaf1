package history

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrInUse is the failure to open a data folder that another process is writing to.
var ErrInUse = errors.New("another celld-exporter is using it; stop that one, or give this one a --data-dir of its own")

// folderLock keeps other daemons out of a data folder. The system releases it however the process ends.
type folderLock struct {
	// The folder itself is locked, since a file in it can be deleted. Older releases look only at the file.
	folder, file *flock.Flock
}

func newFolderLock(dir string) folderLock {
	return folderLock{flock.New(dir, flock.SetFlag(os.O_RDONLY)), flock.New(filepath.Join(dir, "lock"))}
}

// take makes the folder if need be, and takes whichever lock is not held.
func (l folderLock) take() error {
	dir := l.folder.Path()
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return fmt.Errorf("making the data folder: %w", err)
	}
	// Some file systems cannot lock a folder. There the file has to do.
	if err := hold(l.folder); errors.Is(err, ErrInUse) {
		return fmt.Errorf("the data folder %s: %w", dir, err)
	}
	if err := hold(l.file); err != nil {
		return fmt.Errorf("the data folder %s: %w", dir, err)
	}
	return nil
}

func hold(lock *flock.Flock) error {
	held, _ := lock.Stat()
	if now, _ := os.Stat(lock.Path()); !os.SameFile(held, now) {
		_ = lock.Unlock() // A lock on something that has been removed keeps nobody out.
	}
	locked, err := lock.TryLock()
	if err == nil && !locked {
		return ErrInUse
	}
	return err
}

func (l folderLock) release() {
	l.file.Close()
	l.folder.Close()
}
