package native

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/godpp/godpp/bench/peers/internal/contest"
)

// A Task is the work of one pass, as harness/harness.h describes it.
type Task struct {
	Name                     string
	N, Inputs, LeadIn, Calls int
	Arrays                   *Arena
}

// A process is a harness at work. Between passes it is stopped by a signal, so
// that its spinning threads take no core from the next contestant.
type process struct {
	cmd        *exec.Cmd
	requests   io.Writer
	answers    *bufio.Reader
	complaints strings.Builder
}

// Start starts h on a task.
func (h *Harness) Start(t Task) (contest.Runner, error) {
	cmd := exec.Command(h.path, t.Name)
	for _, number := range []int{t.N, t.Inputs, t.LeadIn, t.Calls} {
		cmd.Args = append(cmd.Args, strconv.Itoa(number))
	}
	cmd.Args = append(cmd.Args, t.Arrays.shared...)
	p := &process{cmd: cmd}
	cmd.Env, cmd.ExtraFiles, cmd.Stderr = h.environment, []*os.File{t.Arrays.file}, &p.complaints
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a stopped process would never see its input end
	requests, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	p.requests, p.answers = requests, bufio.NewReader(answers)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *process) Pass() (time.Duration, error) {
	// This waits for a collection that has begun, and holds off the next.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	elapsed, err := p.ask()
	if err != nil {
		p.Close()
		return 0, fmt.Errorf("%w (%v) %s", err, p.cmd.ProcessState, strings.TrimSpace(p.complaints.String()))
	}
	return elapsed, p.stop()
}

func (p *process) ask() (elapsed time.Duration, err error) {
	if _, err := io.WriteString(p.requests, "\n"); err != nil {
		return 0, err
	}
	if err := p.cmd.Process.Signal(syscall.SIGCONT); err != nil {
		return 0, err
	}
	_, err = fmt.Fscanln(p.answers, &elapsed)
	return elapsed, err
}

// stop returns once every thread has stopped.
func (p *process) stop() error {
	if err := p.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	for {
		if err := unix.Waitid(unix.P_PID, p.cmd.Process.Pid, new(unix.Siginfo), unix.WSTOPPED, nil); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (p *process) Close() {
	_ = p.cmd.Process.Kill() // it may have ended by itself
	_ = p.cmd.Wait()
}
