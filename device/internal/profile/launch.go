package profile

import "sync"

// A Launch gathers what the workers of one launch do.
type Launch struct {
	Source *Source

	whole  Span
	mu     sync.Mutex
	shares []*Share
}

// A Share is one worker's part of a launch, from its first block to its last.
// Only that worker may use it.
type Share struct {
	source *Source
	span   Span
}

// BeginLaunch starts the span of a kernel.
func (src *Source) BeginLaunch(kernel, track string) *Launch {
	return &Launch{Source: src, whole: Span{Kind: KindKernel, Name: kernel, Track: track, Start: src.Now()}}
}

// BeginShare starts the span of a worker that is about to run its first block.
func (l *Launch) BeginShare(sm int) *Share {
	s := &Share{l.Source, Span{Kind: KindBlocks, Name: l.whole.Name, Track: SMTrack(sm), Start: l.Source.Now()}}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.shares = append(l.shares, s)
	return s
}

// EndBlock counts a block, and extends the share to now.
func (s *Share) EndBlock() {
	s.span.Blocks++
	s.span.Duration = s.source.Now() - s.span.Start
}

// WarpOperation counts an operation in which the given number of lanes took part.
func (s *Share) WarpOperation(lanes int) {
	s.span.WarpOperations++
	s.span.ActiveLanes += int64(lanes)
}

// End records the kernel's span and each share's. Every worker must have stopped.
func (l *Launch) End() {
	l.whole.Duration = l.Source.Now() - l.whole.Start
	for _, s := range l.shares {
		l.Source.Add(s.span)
		l.whole.addCounts(s.span)
	}
	l.Source.Add(l.whole)
}

func (s *Span) addCounts(other Span) {
	s.Bytes += other.Bytes
	s.Blocks += other.Blocks
	s.WarpOperations += other.WarpOperations
	s.ActiveLanes += other.ActiveLanes
}
