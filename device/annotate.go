package device

// Annotate begins a named range on the host's track, which lasts until end is
// called, once. With no profiler it does nothing, and allocates nothing.
func (d *Device) Annotate(name string) (end func()) {
	if p := d.profiler.Load(); p != nil {
		return p.begin(d, Span{Kind: SpanRange, Name: name, Track: "host"})
	}
	return func() {}
}

// Annotate is [Device.Annotate] on the track of the block's SM.
func (b *Block) Annotate(name string) (end func()) {
	if lp := b.launch.profile; lp != nil {
		return lp.profiler.begin(b.Device(), Span{Kind: SpanRange, Name: name, Track: b.sm.track()})
	}
	return func() {}
}

// Annotate is [Device.Annotate] around the work that is enqueued until end is
// called, on the stream's track. It does nothing on a closed or capturing stream.
func (s *Stream) Annotate(name string) (end func()) {
	if s.Device() == nil {
		return func() {}
	}
	p := s.device.profiler.Load()
	var finish func() // guarded by the turn
	if p == nil || !s.addStep(func() { finish = p.begin(s.device, Span{Kind: SpanRange, Name: name, Track: s.name}) }) {
		return func() {}
	}
	return func() { s.addStep(func() { finish() }) }
}

func (s *Stream) addStep(step func()) (added bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if added = s.checkBlocking("") == nil; added {
		s.push(entry{step: step})
	}
	return added
}
