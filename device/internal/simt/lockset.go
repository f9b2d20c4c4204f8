package simt

import "slices"

// A lockSet is the mutexes that a thread holds. It adds and removes one in constant time.
type lockSet struct {
	list     []*Mutex
	position map[*Mutex]int // in list; nil until that is too long to search
}

const maxSearchedLocks = 32

func (s *lockSet) add(m *Mutex) {
	if s.position != nil {
		s.position[m] = len(s.list)
	}
	s.list = append(s.list, m)
}

// remove reports whether m was in the set.
func (s *lockSet) remove(m *Mutex) bool {
	i, last := s.index(m), len(s.list)-1
	if i < 0 {
		return false
	}
	if s.position != nil {
		s.position[s.list[last]] = i
		delete(s.position, m)
	}
	s.list[i], s.list = s.list[last], s.list[:last]
	return true
}

func (s *lockSet) index(m *Mutex) int {
	if s.position == nil {
		if len(s.list) <= maxSearchedLocks {
			return slices.Index(s.list, m)
		}
		s.position = make(map[*Mutex]int, len(s.list))
		for i, held := range s.list {
			s.position[held] = i
		}
	}
	if i, held := s.position[m]; held {
		return i
	}
	return -1
}
