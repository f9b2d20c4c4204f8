package cuda

import (
	"fmt"

	"github.com/godpp/godpp/internal/backend"
)

func (b session) MoveColumns(rows backend.Array, columns []backend.Column, toRows bool) error {
	return b.run(func(c *call) {
		funcs, arrays := make([]backend.Func, len(columns)), []backend.Array{rows}
		for i, column := range columns {
			funcs[i], arrays = column.Field, append(arrays, column.Array)
		}
		_, fields := c.load(nil, funcs, arrays...)
		table, stray, values := c.use(rows), c.zeros(8), make([]operand, len(columns))
		c.upload(&table)
		programs, writesRows := make([]*program, len(columns)), toRows
		for i, column := range columns {
			p := c.newProgram()
			programs[i], values[i], writesRows = p, c.use(column.Array), writesRows || c.err == nil && fields[i].WritesParam
			p.compile("threads", fmt.Sprintf("moveFields(%s, %s, hi, %s, %s, %s);",
				p.array(&table), p.array(&values[i]), p.number(int(flag(toRows))), p.pointer("u64", stray), p.function(fields[i])))
			if toRows {
				c.upload(&values[i])
			}
		}
		for _, p := range programs {
			p.launch(batchesIn(rows.Len), 0, rows.Len)
		}
		if c.read(stray, 8) != 0 {
			c.require(backend.Unsupported(c.fn, "a column's function returned a pointer that is not into its row: use policy.Par"))
		}
		if writesRows {
			c.download(&table)
		}
		for i := 0; i < len(values) && !toRows; i++ {
			c.download(&values[i])
		}
	})
}
