package rows

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/mtx"
	"github.com/godpp/godpp/solver/sparse"
)

var (
	definiteTasks = []sparseTask{orderAMD, orderDissection, sparseCholesky}
	generalTasks  = []sparseTask{sparseLU, sparseRefactor, sparseQR}
)

// OnFiles returns the rows for three grids and for the Matrix Market files named,
// each as it is and shuffled. It tells skip of each file that has no rows, and why.
func OnFiles(paths []string, skip func(path string, why error)) ([]Row, error) {
	rows := asIsAndShuffled("500x500", func() csr { return grid(0, 500, 500) }, definiteTasks)
	rows = append(rows, asIsAndShuffled("40x40x40", func() csr { return grid(0, 40, 40, 40) }, definiteTasks)...)
	rows = append(rows, asIsAndShuffled("200x200", func() csr { return grid(0, 200, 200) }, generalTasks)...)
	for _, path := range paths {
		a, err := mtx.ReadFile(path)
		if err != nil {
			return nil, err
		}
		tasks, err := tasksFor(a)
		if err != nil {
			skip(path, err)
		}
		rows = append(rows, asIsAndShuffled(strings.TrimSuffix(filepath.Base(path), ".mtx"), func() csr { return a }, tasks)...)
	}
	return rows, nil
}

// tasksFor goes by the method that sparse.Solve takes.
func tasksFor(a csr) ([]sparseTask, error) {
	rows, cols := a.Dims()
	if rows < cols {
		return nil, fmt.Errorf("it is %d×%d, and SPQR would find a basic solution, not that of least norm", rows, cols)
	}
	switch _, report, err := sparse.SolveWith(policy.Par, a, make([]float64, rows), sparse.Options{}); {
	case err != nil:
		return nil, err
	case report.Method == sparse.MethodCholesky:
		return definiteTasks, nil
	case report.Method == sparse.MethodQR:
		return []sparseTask{sparseQR}, nil
	default:
		return generalTasks, nil
	}
}

// asIsAndShuffled shuffles the rows and the columns alike if the matrix is square.
func asIsAndShuffled(name string, matrix func() csr, tasks []sparseTask) (rows []Row) {
	shuffle := func(n int) []int { return rand.New(rand.NewPCG(1, 1)).Perm(n) }
	shuffled := func() csr {
		a := matrix()
		m, n := a.Dims()
		return must(sparse.Permute(policy.Par, a, shuffle(m), shuffle(n)))
	}
	for _, task := range tasks {
		work := "matrices/" + task.name
		rows = append(rows,
			Row{Section: Files, Work: work, Size: name, work: task.on(matrix)},
			Row{Section: Files, Work: work, Size: name + "/shuffled", work: task.on(shuffled)})
	}
	return rows
}
