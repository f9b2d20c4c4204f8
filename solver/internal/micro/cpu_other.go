//go:build !amd64 || purego

package micro

// The compiler removes every call of the functions below, which exist only so
// that the code that dispatches can be the same on every target.
const useAVX2 = false

func stripAVX2(bool, int, int, int, float64, float64, *byte, int, int, *byte, int, int, *byte, int) {}
func packAVX2(int, int, *byte, int, *byte, int)                                                     {}
func transposeAVX2(bool, int, int, *byte, int, *byte, int)                                          {}
func dotRowsAVX2(bool, int, int, float64, *byte, int, *byte, *byte)                                 {}
func addRowsAVX2(bool, int, int, float64, *byte, int, *byte, *byte)                                 {}
func dotAddRowsAVX2(bool, int, int, float64, *byte, int, *byte, *byte, *byte, *byte)                {}
func scaleAVX2(bool, int, float64, *byte)                                                           {}
func divideAVX2(bool, int, float64, *byte)                                                          {}
func swapAVX2(bool, int, *byte, *byte)                                                              {}
func maxAbsAVX2(bool, int, *byte) float64                                                           { return 0 }
func addAbsAVX2(bool, int, *byte, *byte) float64                                                    { return 0 }
func luLanesAVX2(bool, int, int, *byte, *byte, float64) int                                         { return 0 }
func choleskyLanesAVX2(bool, int, int, *byte, *byte, float64) int                                   { return 0 }
func qrLanesAVX2(bool, int, int, *byte, *byte, float64) int                                         { return 0 }
