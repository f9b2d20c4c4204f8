package sort_test

import (
	"testing"

	"github.com/godpp/godpp/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
