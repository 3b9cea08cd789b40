//go:build linux

package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

const (
	// linger is what leftovers get, after a command has ended by itself, before they
	// are signalled: enough for the tee in `exec > >(tee log)` to finish.
	linger = 250 * time.Millisecond
	// repeatWindow joins signals that are one request sent two ways, as timeout(1)
	// sends to its child and then to the group.
	repeatWindow = 100 * time.Millisecond
)

type phase int

const (
	serving   phase = iota
	lingering       // the command has exited
	asking          // the stopping signal is out
	killing
	finished
)

// A server is the keeper process. One goroutine starts, waits and signals, so a
// child's pid is always on record before its exit is seen.
type server struct {
	settings
	line      *lifeline[report, request]
	inherited []int
	cgroup    cgroup
	sweeper   *sweeper

	commands  map[int]command // by pid
	cancelled chan func()     // deadlines of a group's cancelled commands
	suspended bool            // the command is stopped, and so is the caller

	phase     phase
	result    Result
	ending    time.Time // when the job began to end
	signalled time.Time // when the keeper itself was first signalled
	deadline  *time.Timer
	recheck   *time.Timer
	interval  time.Duration
}

type command struct {
	Identity
	number    int
	placement placement
}

type delivery struct {
	request
	fds []int
}

func keeperMain() {
	mainCalled = true
	if len(os.Args) != 3 || os.Args[0] != keeperName {
		return
	}
	fd, err := strconv.Atoi(os.Args[2])
	if os.Args[1] != protocol || err != nil {
		fmt.Fprintln(os.Stderr, keeperName+": the program was replaced by another version while it ran")
		os.Exit(125)
	}
	if err := serve(fd); err != nil {
		fmt.Fprintln(os.Stderr, keeperName+":", err)
		os.Exit(125)
	}
	syscall.Exit(0)
}

func serve(fd int) error {
	syscall.CloseOnExec(fd)
	setName(keeperName)
	if err := adoptOrphans(true); err != nil {
		return fmt.Errorf("cannot adopt orphans: %w", err)
	}
	signals, exits := make(chan os.Signal, 4), make(chan os.Signal, 1)
	NotifyStop(signals)
	signal.Notify(exits, syscall.SIGCHLD)
	reserveThreads()

	s := &server{
		line:      newLifeline[report, request](fd),
		inherited: inheritedDescriptors(),
		commands:  map[int]command{},
		cancelled: make(chan func()),
		deadline:  stoppedTimer(),
		recheck:   stoppedTimer(),
	}
	first, fds, err := s.line.receive()
	if err != nil || first.Begin == nil {
		return nil //nolint:nilerr // the caller has changed its mind
	}
	s.begin(*first.Begin)
	s.handle(delivery{first, fds})
	s.loop(signals, exits)

	s.result.Cleanup = time.Since(s.ending)
	s.sweeper.conclude(&s.result)
	s.resumeCaller()
	_ = s.line.send(report{Done: &s.result})
	return nil
}

func stoppedTimer() *time.Timer {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	return timer
}

func (s *server) begin(given settings) {
	s.settings = given
	outer := takeMark(s.Trace.Mark)
	s.cgroup = cgroup(s.Trace.Cgroup).create()
	s.sweeper = newSweeper(s.Trace, s.cgroup, ownChildren)
	s.sweeper.outerMark = outer
	if s.Timeout > 0 {
		s.deadline.Reset(s.Timeout)
	}
}

func (s *server) loop(signals, exits <-chan os.Signal) {
	requests, ownerEnded := s.listen(), s.watchOwner()
	for s.phase != finished {
		select {
		case <-exits:
			s.collect(s.sweeper.outsiders > 0)
		case <-s.recheck.C:
			s.recheckNow()
		case <-s.deadline.C:
			s.deadlinePassed()
		case sig := <-signals:
			s.signalArrived(sig.(syscall.Signal))
		case <-ownerEnded:
			ownerEnded = nil
			s.stop(OwnerEnded, syscall.SIGTERM)
		case kill := <-s.cancelled:
			kill()
		case next, open := <-requests:
			if open {
				s.handle(next)
			} else {
				requests = nil
				s.stop(OwnerEnded, syscall.SIGTERM)
			}
		}
	}
}

func (s *server) listen() <-chan delivery {
	requests := make(chan delivery)
	go func() {
		defer close(requests)
		for {
			next, fds, err := s.line.receive()
			if err != nil {
				return
			}
			requests <- delivery{next, fds}
		}
	}()
	return requests
}

func (s *server) watchOwner() <-chan struct{} {
	if s.Owner.Pid == 0 {
		return nil
	}
	ended := make(chan struct{})
	go func() {
		if s.Owner.Wait(context.Background()) == nil {
			close(ended)
		}
	}()
	return ended
}

func (s *server) handle(d delivery) {
	switch {
	case d.Spawn != nil:
		s.spawn(d.Spawn, d.fds)
	case d.Cancel != nil:
		s.cancel(*d.Cancel)
	case d.Finish:
		s.linger()
		s.collect(true)
	case d.Stop != 0:
		s.stop(Stopped, d.Stop)
	}
}

// signalArrived counts the keeper's own signals apart from the caller's, because
// a shutdown signals both at once and means one request.
func (s *server) signalArrived(sig syscall.Signal) {
	switch {
	case s.signalled.IsZero():
		s.signalled = time.Now()
		s.stop(Stopped, sig)
	case sig != syscall.SIGHUP && time.Since(s.signalled) > repeatWindow:
		s.stop(Stopped, syscall.SIGKILL)
	}
}

func (s *server) linger() {
	if s.phase == serving {
		s.phase, s.ending, s.result.Cause = lingering, time.Now(), Exited
		s.deadline.Reset(linger)
		s.startRechecks()
	}
}

func (s *server) stop(cause Cause, sig syscall.Signal) {
	if s.phase == serving {
		s.ending = time.Now()
	}
	if s.phase == serving || cause == Stopped && s.result.Cause == Exited {
		s.result.Cause, s.result.StopSignal = cause, sig
	}
	s.resumeCaller()
	switch {
	case sig == syscall.SIGKILL && s.phase < killing:
		s.kill()
	case s.phase < asking:
		s.ask(sig)
	}
}

func (s *server) deadlinePassed() {
	switch s.phase {
	case serving:
		s.stop(TimedOut, syscall.SIGTERM)
	case lingering:
		s.ask(syscall.SIGTERM)
	case asking:
		s.kill()
	case killing, finished:
		s.sweeper.giveUp()
		s.phase = finished
	}
}

func (s *server) ask(sig syscall.Signal) {
	if sig == syscall.SIGTERM {
		sig = cmp.Or(s.StopSignal, sig)
	}
	s.phase = asking
	s.sweeper.ask(sig)
	s.deadline.Reset(s.Trace.Grace)
	s.startRechecks()
	s.collect(s.sweeper.outsiders > 0)
}

func (s *server) kill() {
	s.phase = killing
	s.deadline.Reset(killPatience)
	s.startRechecks()
	s.recheckNow()
}

// Rechecks catch what no exit announces: a process that has become a shared
// server, or that was born as the signal went out.
func (s *server) startRechecks() {
	s.interval = firstRecheck
	s.recheck.Reset(s.interval)
}

func (s *server) recheckNow() {
	if s.collect(true); s.phase == finished {
		return
	}
	switch {
	case s.phase == asking:
		s.sweeper.askStragglers()
	case s.phase == killing && !s.sweeper.kill():
		// What is left, if anything, is beyond our reach; waiting will not help.
		s.collect(false)
		s.sweeper.giveUp()
		s.phase = finished
	}
	s.interval = nextRecheck(s.interval)
	s.recheck.Reset(s.interval)
}

// collect waits for every child that has news, and finishes the job if none is
// left. ECHILD proves that, but never comes while a shared server lives: with
// look set, two listings with no exit between them stand in for it.
func (s *server) collect(look bool) {
	for listings := 0; ; listings++ {
		exits, childless := s.waitAll()
		if exits > 0 {
			listings = 0
		}
		switch {
		case s.phase == serving:
			return
		case childless || listings == 2:
			s.phase = finished
			return
		case !look && s.phase != lingering || !s.sweeper.onlyOutsiders():
			return
		}
	}
}

func (s *server) waitAll() (exits int, childless bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WUNTRACED|syscall.WCONTINUED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case pid <= 0:
			return exits, errors.Is(err, syscall.ECHILD)
		case status.Exited() || status.Signaled():
			exits++
			s.exited(pid, statusOf(status))
		default:
			s.pausedOrResumed(pid, status)
		}
	}
}
