package csvreader

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOversizedRowIsRejected(t *testing.T) {
	reader := &bodyReader{source: strings.NewReader("abc"), rowBytes: maxRowBytes}
	_, err := reader.Read(make([]byte, 1))
	require.NoError(t, err)
	_, err = reader.Read(make([]byte, 1))
	require.ErrorContains(t, err, "longer than 256 MiB")
}
