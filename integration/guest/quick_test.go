//go:build !slow

package guest

const full = false
