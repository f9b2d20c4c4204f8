package bench

//go:generate go run github.com/godpp/godpp/cmd/godppgen

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
)

const matmulTile, bodyTile = 16, 256

type tiledProduct struct {
	c, a, b []float32
	n       int
}

func (p tiledProduct) at(m []float32, row, col int) float32 {
	if row >= p.n || col >= p.n {
		return 0
	}
	return m[row*p.n+col]
}

//godpp:compile
func (p tiledProduct) kernel(t *device.Thread) {
	const tile = matmulTile
	tileA, tileB := device.Shared[float32](t, 0, tile*tile), device.Shared[float32](t, 1, tile*tile)
	x, y := t.ThreadIdx().X, t.ThreadIdx().Y
	col, row := t.GlobalIdx().X, t.GlobalIdx().Y
	var sum float32
	for start := 0; start < p.n; start += tile {
		tileA.Set(y*tile+x, p.at(p.a, row, start+x))
		tileB.Set(y*tile+x, p.at(p.b, start+y, col))
		t.Sync()
		for k := range tile {
			sum += tileA.At(y*tile+k) * tileB.At(k*tile+x)
		}
		t.Sync()
	}
	if row < p.n && col < p.n {
		p.c[row*p.n+col] = sum
	}
}

const matmulInCUDA = `
constexpr int tile = 16;
__device__ float at(const float* m, int n, int row, int col) { return row >= n || col >= n ? 0 : m[row * n + col]; }

extern "C" __global__ void kernel(float* c, const float* a, const float* b, int n) {
  __shared__ float tileA[tile * tile], tileB[tile * tile];
  const int x = threadIdx.x, y = threadIdx.y, col = blockIdx.x * tile + x, row = blockIdx.y * tile + y;
  float sum = 0;
  for (int start = 0; start < n; start += tile) {
    tileA[y * tile + x] = at(a, n, row, start + x);
    tileB[y * tile + x] = at(b, n, start + y, col);
    __syncthreads();
    for (int k = 0; k < tile; k++) sum += PRODUCT(tileA[y * tile + k], tileB[k * tile + x]);
    __syncthreads();
  }
  if (row < n && col < n) c[row * n + col] = sum;
}`

type body struct{ x, y, z, mass float32 }

// gravity sets each body's acceleration. Their number is a multiple of bodyTile.
type gravity struct{ acceleration, bodies []body }

//godpp:compile
func (g gravity) kernel(t *device.Thread) {
	tile := device.Shared[body](t, 0, bodyTile)
	own, a := g.bodies[t.GlobalID()], body{}
	for start := 0; start < len(g.bodies); start += bodyTile {
		tile.Set(t.ID(), g.bodies[start+t.ID()])
		t.Sync()
		for j := range bodyTile {
			other := tile.At(j)
			x, y, z := other.x-own.x, other.y-own.y, other.z-own.z
			squared := 0.01 + x*x + y*y + z*z
			pull := other.mass / (squared * float32(math.Sqrt(float64(squared))))
			a.x, a.y, a.z = a.x+pull*x, a.y+pull*y, a.z+pull*z
		}
		t.Sync()
	}
	g.acceleration[t.GlobalID()] = a
}

const gravityInCUDA = `
extern "C" __global__ void kernel(float4* acceleration, const float4* bodies, int n) {
  __shared__ float4 tile[256];
  const int i = blockIdx.x * 256 + threadIdx.x;
  float4 own = bodies[i], a = {};
  for (int start = 0; start < n; start += 256) {
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 256; j++) {
      const float4 other = tile[j];
      const float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
      const float squared = 0.01f + PRODUCT(x, x) + PRODUCT(y, y) + PRODUCT(z, z);
      const float pull = other.w / (squared * sqrtf(squared));
      a.x += PRODUCT(pull, x), a.y += PRODUCT(pull, y), a.z += PRODUCT(pull, z);
    }
    __syncthreads();
  }
  acceleration[i] = a;
}`

// besideCUDA times a Go kernel, and the same in CUDA C++: as its compiler has it, which
// fuses x*y+z, and with each product rounded, which must give the Go kernel's bits in out.
func besideCUDA(b *testing.B, g *cuda.GPU, shape device.Shape, kernel func(*device.Thread), source string, out *cuda.Vector[float32], args ...cuda.Arg) {
	s := g.Stream()
	measure := func(by string, launch func() error) []float32 {
		require.NoError(b, errors.Join(cuda.Fill(s, out, -1), launch()))
		result := make([]float32, out.Len())
		require.NoError(b, out.Download(s, result))
		b.Run("by="+by, func(b *testing.B) {
			gpuMedian(b, func() time.Duration {
				start := time.Now()
				require.NoError(b, errors.Join(launch(), s.Synchronize()))
				return time.Since(start)
			})
		})
		return result
	}
	inCUDA := func(product string) func() error {
		k, err := g.Compile("#define PRODUCT(x, y) "+product+source, "kernel")
		require.NoError(b, err)
		return func() error {
			return k.Launch(s, cuda.Shape{Grid: shape.Grid, Block: shape.Block}, append([]cuda.Arg{out}, args...)...)
		}
	}
	got := measure("godpp", func() error { return s.LaunchThreads(shape, kernel) })
	measure("cuda", inCUDA("x * y"))
	testkit.Identical(b, measure("cuda-unfused", inCUDA("__fmul_rn(x, y)")), got)
}

// BenchmarkGPUKernels runs compiled Go kernels on resident data, and times each launch by the clock.
func BenchmarkGPUKernels(b *testing.B) {
	g, source := gpuOpen(b), testkit.NewSource(1)
	random := func(n int) *cuda.Vector[float32] {
		return gpuVector(b, g, n, func(int) float32 { return source.Float32() })
	}
	b.Run("work=matmul", func(b *testing.B) {
		const n = 4096
		c, x, y := random(n*n), random(n*n), random(n*n)
		shape := device.Shape{Grid: device.Dim{X: n / matmulTile, Y: n / matmulTile}, Block: device.Dim{X: matmulTile, Y: matmulTile}}
		besideCUDA(b, g, shape, tiledProduct{c.Slice(), x.Slice(), y.Slice(), n}.kernel, matmulInCUDA, c, x, y, cuda.Value[int32](n))
	})
	b.Run("work=nbody", func(b *testing.B) {
		const n = 1 << 18
		acceleration, bodies := random(4*n), random(4*n)
		shape := device.Shape{Grid: device.Dim{X: n / bodyTile}, Block: device.Dim{X: bodyTile}}
		kernel := gravity{raw.Slice[body](acceleration.Slice()), raw.Slice[body](bodies.Slice())}.kernel
		besideCUDA(b, g, shape, kernel, gravityInCUDA, acceleration, bodies, cuda.Value[int32](n))
	})
}
