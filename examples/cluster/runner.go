package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // Its successor, Prism, listens on every interface.
)

// runners has the values of -runner. The direct runner stays in this process, and opens no port.
// The build tag prism adds others, which take much longer to compile.
var runners = map[string]func(context.Context, *beam.Pipeline) (beam.PipelineResult, error){"direct": direct.Execute}

func init() { register.DoFn2x1[context.Context, beam.T, error](&writeFn{}) }

// execute runs a pipeline that ends in one element of type R, and returns that.
// The workers may be on other machines, so it comes back through a new file in j.out.
func execute[R any](ctx context.Context, j job, build func(beam.Scope) beam.PCollection) (result R, err error) {
	runner, found := runners[j.runner]
	if !found {
		return result, fmt.Errorf("-runner is %q, not one of %q; -tags prism builds in prism and universal", j.runner, slices.Sorted(maps.Keys(runners)))
	}
	file := j.out + "/" + rand.Text() + ".json"
	fs, err := filesystem.New(ctx, file)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, fs.Close()) }()

	pipeline, s := beam.NewPipelineWithRoot()
	beam.ParDo0(s, &writeFn{file}, build(s))
	if _, err := runner(ctx, pipeline); err != nil {
		return result, err
	}
	text, err := filesystem.Read(ctx, fs, file)
	if err != nil {
		return result, fmt.Errorf("the job left no result, so -out may not be a folder that the workers share: %w", err)
	}
	err = json.Unmarshal(text, &result)
	return result, err
}

type writeFn struct{ File string }

func (f *writeFn) ProcessElement(ctx context.Context, result beam.T) error {
	text, err := json.Marshal(result)
	if err != nil {
		return err
	}
	fs, err := filesystem.New(ctx, f.File)
	if err != nil {
		return err
	}
	return errors.Join(filesystem.Write(ctx, fs, f.File, text), fs.Close())
}
