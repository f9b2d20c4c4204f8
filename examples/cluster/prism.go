//go:build prism

package main

import (
	"context"
	"fmt"
	"net"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal"
)

func init() {
	runners["prism"] = executeOnPrism
	runners["universal"] = universal.Execute // submits to the job server at -endpoint
}

// executeOnPrism starts Prism in this process. Its server takes jobs from anyone on every
// interface, and cannot be told otherwise, so it starts only where no other host can reach it.
func executeOnPrism(ctx context.Context, pipeline *beam.Pipeline) (beam.PipelineResult, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	if err := requireOnlyLoopback(interfaces); err != nil {
		return nil, err
	}
	return prism.Execute(ctx, pipeline)
}

func requireOnlyLoopback(interfaces []net.Interface) error {
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("-runner prism would open a port on %s; start the program with ./isolated, which leaves it only loopback", i.Name)
		}
	}
	return nil
}
