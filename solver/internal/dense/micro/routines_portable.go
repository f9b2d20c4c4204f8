//go:build !amd64 || purego

package micro

// The compiler removes every call of the functions below, which exist only so
// that the code that dispatches can be the same on every target.
func vectorized() bool { return false }

func stripVector(bool, bool, int, int, int, float64, float64, *byte, int, int, *byte, int, int, *byte, int) {
}
func packVector(int, int, *byte, int, *byte, int)                                      {}
func transposeVector(bool, int, int, *byte, int, *byte, int)                           {}
func dotRowsVector(bool, int, int, float64, *byte, int, *byte, *byte)                  {}
func addRowsVector(bool, int, int, float64, *byte, int, *byte, *byte)                  {}
func dotAddRowsVector(bool, int, int, float64, *byte, int, *byte, *byte, *byte, *byte) {}
func scaleVector(bool, int, float64, *byte)                                            {}
func divideVector(bool, int, float64, *byte)                                           {}
func swapVector(bool, int, *byte, *byte, *byte)                                        {}
func maxAbsVector(bool, int, *byte) float64                                            { return 0 }
func addAbsVector(bool, int, *byte, *byte) float64                                     { return 0 }
func luLanesAVX2(bool, int, int, *byte, *byte, *byte, *byte, float64) int              { return 0 }
func choleskyLanesAVX2(bool, int, int, *byte, *byte, *byte, *byte, float64) int        { return 0 }
func qrLanesAVX2(bool, int, int, *byte, *byte, *byte, *byte, float64) int              { return 0 }
func shiftVector(bool, int, float64, *byte)                                            {}
func scaleEachVector(bool, int, *byte, *byte)                                          {}
func divideEachVector(bool, int, *byte, *byte)                                         {}
func poleSumsVector(bool, int, float64, *byte, *byte, *byte)                           {}
func scaleComplexVector(bool, int, float64, float64, *byte)                            {}
func dotRowsComplexVector(bool, int, int, *byte, int, *byte, *byte)                    {}
func addRowsComplexVector(bool, int, int, *byte, int, *byte, *byte)                    {}
func addPreciselyVector(bool, int, float64, *byte, *byte, *byte)                       {}
func mirrorsAVX2(bool, int, int, *byte, *byte, int) bool                               { return false }
