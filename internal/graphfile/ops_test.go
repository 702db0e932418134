package graphfile

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/internal/ir"
)

// neverSaved are Go code, or are made only by those who compile a graph.
var neverSaved = []ir.Op{ir.Call, ir.Assign, ir.Export, ir.Move, ir.ViewMul, ir.ChannelMul, ir.AssignRows}

func TestEveryOpHasASavedForm(t *testing.T) {
	for _, op := range ir.Ops() {
		require.NotEqual(t, slices.Contains(neverSaved, op), isSaved(op), "add %v to attributes or to otherOps in ops.go", op)
	}
}

func TestOpsKeepTheNamesThatFilesHave(t *testing.T) {
	const version1 = `input variable const literal copy stop broadcast neg abs rectify sqrt exp expm1 log log1p softplus tanh sigmoid erf
		sin cos floor ceil add sub mul div max gate pow less lesseq equal notequal convert where withslope matmul batchmatmul sum
		reducemax cumsum softmax logsoftmax argmax topk reshape transpose permute slice pad concat index gather scatter overwrite
		takealong scatteralong lastoccurrence conv convtranspose convfilters unfold fold averagepool maxpool resize scan final stack
		attention attentiongradient`
	for name := range strings.FieldsSeq(version1) {
		_, isKnown := opNamed(name)
		require.True(t, isKnown, name)
	}
}
