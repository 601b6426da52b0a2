//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"unsafe"
)

// roleVar tells a re-executed test binary which part it plays.
const (
	roleVar   = "MUSTER_E2E_ROLE"
	roleInit  = "init"
	roleTests = "tests"
)

// isolate runs the tests in new network, pid and mount namespaces and returns
// their exit code. Agents there reach nothing but loopback, and every process
// dies with the run.
func isolate(tests func() int) (int, error) {
	switch {
	case isolated():
		return tests(), nil
	case os.Getenv(roleVar) == roleInit && os.Getpid() == 1:
		return runInit()
	default:
		return enterNamespaces()
	}
}

func isolated() bool { return os.Getenv(roleVar) == roleTests && os.Getppid() == 1 }

func reexec(role string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Env = append(os.Environ(), roleVar+"="+role, "TMPDIR=/tmp")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd, nil
}

func enterNamespaces() (int, error) {
	cmd, err := reexec(roleInit)
	if err != nil {
		return 0, err
	}
	attr := &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWNS,
		Pdeathsig:  syscall.SIGKILL,
	}
	if os.Getuid() != 0 {
		attr.Cloneflags |= syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	cmd.SysProcAttr = attr

	// Pdeathsig follows the thread that forked, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	if err != nil {
		return 0, fmt.Errorf("create namespaces (needs root or unprivileged user namespaces): %w", err)
	}
	return 0, nil
}

// runInit is process 1. The tests run in a child because orphans need reaping:
// a killed agent left as a zombie would still look alive.
func runInit() (int, error) {
	if err := raiseLoopback(); err != nil {
		return 0, fmt.Errorf("raise loopback: %w", err)
	}
	cmd, err := reexec(roleTests)
	if err != nil {
		return 0, err
	}
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return 0, fmt.Errorf("make mounts private: %w", err)
	}
	if err := syscall.Mount("proc", "/proc", "proc", syscall.MS_NOSUID|syscall.MS_NODEV|syscall.MS_NOEXEC, ""); err != nil {
		return 0, fmt.Errorf("mount /proc: %w", err)
	}
	if err := replaceTmp(append(filepath.SplitList(os.Getenv("PATH")), cmd.Path, ".", os.Getenv(binaryVar))); err != nil {
		return 0, fmt.Errorf("replace /tmp: %w", err)
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return 0, fmt.Errorf("wait for the tests: %w", err)
		}
		if pid == cmd.Process.Pid {
			return status.ExitStatus(), nil
		}
	}
}

func raiseLoopback() error {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	ifreq := struct {
		name  [syscall.IFNAMSIZ]byte
		flags uint16
		_     [22]byte
	}{name: [syscall.IFNAMSIZ]byte{'l', 'o'}, flags: syscall.IFF_UP}
	_, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(fd), syscall.SIOCSIFFLAGS, uintptr(unsafe.Pointer(&ifreq)))
	if errno != 0 {
		err = errno
	}
	return errors.Join(err, syscall.Close(fd))
}

// replaceTmp mounts an empty /tmp, where agents keep sockets under fixed names.
// Those entries of the old one that lead to a path in keep stay visible.
func replaceTmp(keep []string) (err error) {
	old, err := os.Open("/tmp")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, old.Close()) }()
	entries := map[string]bool{}
	for _, path := range keep {
		abs, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		if rest, ok := strings.CutPrefix(abs, "/tmp/"); ok {
			name, _, _ := strings.Cut(rest, "/")
			entries[name] = true
		}
	}
	if err := syscall.Mount("tmpfs", "/tmp", "tmpfs", 0, "mode=1777"); err != nil {
		return err
	}
	for name := range entries {
		if err := bind(fmt.Sprintf("/proc/self/fd/%d/%s", old.Fd(), name), "/tmp/"+name); err != nil {
			return fmt.Errorf("keep %s: %w", name, err)
		}
	}
	return nil
}

// bind makes source, if it exists, appear at target.
func bind(source, target string) error {
	info, err := os.Stat(source)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		err = os.Mkdir(target, 0o700)
	default:
		err = os.WriteFile(target, nil, 0o600)
	}
	if err != nil {
		return err
	}
	return syscall.Mount(source, target, "", syscall.MS_BIND|syscall.MS_REC, "")
}
