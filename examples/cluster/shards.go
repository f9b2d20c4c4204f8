package main

import (
	"iter"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

// A shard is a range of rows that one worker reads, as a file would be.
// Beam sends a type's exported fields, so those of every element are exported.
type shard struct{ First, End, BatchRows int64 }

// split cuts the rows into at most count shards, none of them empty.
func split(rows, count, batchRows int64) (shards []shard) {
	size := (rows-1)/count + 1
	for first := int64(0); first < rows; first += size {
		shards = append(shards, shard{first, min(first+size, rows), min(batchRows, size)})
	}
	return shards
}

// batches yields the first row and the length of each batch.
func (s shard) batches() iter.Seq2[int64, int] {
	return func(yield func(int64, int) bool) {
		for first := s.First; first < s.End; first += s.BatchRows {
			if !yield(first, int(min(s.BatchRows, s.End-first))) {
				return
			}
		}
	}
}

// spread deals the shards to the workers. Without the reshuffle, a runner would give one worker the whole list.
func spread(s beam.Scope, shards []shard) beam.PCollection {
	return beam.Reshuffle(s, beam.CreateList(s, shards))
}
