package modelfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func sample() *File {
	return &File{
		Tensors: map[string]Tensor{
			"w":    NewTensor([]int{1, 2}, []float32{1, -2}),
			"step": NewTensor(nil, []float64{0.5}),
		},
		Metadata: map[string]string{"classes": `["否","<是>"]`},
	}
}

func written(t require.TestingT, f *File) []byte {
	var b bytes.Buffer
	require.NoError(t, Write(&b, f))
	return b.Bytes()
}

func withHeader(header string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
}

func TestLayoutIsSafetensors(t *testing.T) {
	content := written(t, sample())
	end := 8 + binary.LittleEndian.Uint64(content)
	var header map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(content[8:end], &header))
	assert.JSONEq(t, `{"dtype":"F64","shape":[],"data_offsets":[0,8]}`, string(header["step"]))
	assert.JSONEq(t, `{"dtype":"F32","shape":[1,2],"data_offsets":[8,16]}`, string(header["w"]))
	assert.Equal(t, []byte{0, 0, 0, 0, 0, 0, 0xe0, 0x3f, 0, 0, 0x80, 0x3f, 0, 0, 0, 0xc0}, content[end:])
	// Computed with Python's hashlib. If this changes, saved models stop loading.
	const version1, version2 = "406b1327a707fcf38a02e07bed6db920d170af4431dc13051ea65e687d6416bd", "9fec16684e3aae9aebf9b2cac15296cb2be36de719e3ec3d19264c9631f04b7d"
	assert.Contains(t, string(header["__metadata__"]), version2)
	older := strings.NewReplacer(version2, version1, `version":"2"`, `version":"1"`).Replace(string(content))
	_, err := Read(strings.NewReader(older))
	assert.NoError(t, err)
}

func TestRoundTripGivesTheSameBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := &File{Tensors: map[string]Tensor{}, Metadata: rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "metadata")}
		for name, values := range rapid.MapOf(rapid.String(), rapid.SliceOf(rapid.Float64())).Draw(t, "tensors") {
			f.Tensors[name] = NewTensor([]int{len(values)}, values)
			f.Tensors[name+"/32"] = NewTensor([]int{1, len(values)}, Values[float32](f.Tensors[name]))
		}
		content := written(t, f)
		got, err := Read(bytes.NewReader(content))
		require.NoError(t, err)
		assert.Equal(t, f, got)
		assert.Equal(t, content, written(t, got))
	})
}

func TestTensorsOfManyChunksComeBackFromAStream(t *testing.T) {
	values := make([]float32, 100_003)
	for i := range values {
		values[i] = float32(i)
	}
	f := &File{Tensors: map[string]Tensor{"a": NewTensor([]int{len(values)}, values), "b": NewTensor([]int{7}, values[3:10])}, Metadata: map[string]string{}}
	content := written(t, f)
	got, err := Read(iotest.HalfReader(bytes.NewReader(content)))
	require.NoError(t, err)
	require.Equal(t, f, got)
	_, err = Read(iotest.HalfReader(bytes.NewReader(content[:len(content)-50_000])))
	require.ErrorContains(t, err, "50000 bytes of its tensors are missing")
}

func TestEveryTruncationIsRefused(t *testing.T) {
	content := written(t, sample())
	for n := range content {
		_, err := Read(bytes.NewReader(content[:n]))
		require.ErrorIs(t, err, ErrTruncated, "%d bytes", n)
		_, streamErr := Read(bytes.NewBuffer(content[:n])) // whose length Read does not know
		require.EqualError(t, streamErr, err.Error())
	}
}

func TestNoFlippedBitChangesTheModel(t *testing.T) {
	content := written(t, sample())
	for bit := range 8 * len(content) {
		altered := bytes.Clone(content)
		altered[bit/8] ^= 1 << (bit % 8)
		// The case of a hexadecimal escape, as in \u003c, carries no meaning.
		if got, err := Read(bytes.NewReader(altered)); err == nil {
			require.Equal(t, sample(), got, "bit %d", bit)
		}
	}
}

func TestReasonsForRefusal(t *testing.T) {
	content := string(written(t, sample()))
	for name, c := range map[string]struct {
		content string
		want    error
	}{
		"table":             {"a,b,c\n1,2,3\n4,5,6\n", ErrForeign},
		"other safetensors": {string(withHeader(`{"__metadata__":{"format":"pt"}}`)), ErrForeign},
		"other types":       {string(withHeader(`{"w":{"dtype":"F8_E4M3","shape":[0],"data_offsets":[0,0]}}`)), ErrForeign},
		"newer":             {strings.Replace(content, `version":"2"`, `version":"3"`, 1), ErrNewer},
		"class renamed":     {strings.Replace(content, "否", "是", 1), ErrAltered},
		"transposed":        {strings.Replace(content, "[1,2]", "[2,1]", 1), ErrAltered},
		"weight changed":    {content[:len(content)-1] + "@", ErrAltered},
		"bytes added":       {content + "\n", ErrAltered},
	} {
		_, err := Read(strings.NewReader(c.content))
		assert.ErrorIs(t, err, c.want, name)
	}
}

func TestClaimedSizesAreNotAllocated(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, content := range [][]byte{
		withHeader(`{"__metadata__":{"xigua.version":"1"},"w":{"dtype":"F32","shape":[1000000000],"data_offsets":[0,4000000000]}}`),
		append(binary.LittleEndian.AppendUint64(nil, maxHeaderBytes), `{"a`...),
	} {
		_, err := Read(bytes.NewReader(content))
		assert.ErrorIs(t, err, ErrTruncated)
		_, err = Read(bytes.NewBuffer(content))
		assert.ErrorIs(t, err, ErrTruncated)
	}
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

func TestWriteRefusesWhatCouldNotBeRead(t *testing.T) {
	for want, f := range map[string]*File{
		"does not fit 1 values": {Tensors: map[string]Tensor{"w": NewTensor([]int{2}, []float32{1})}},
		"impossible":            {Tensors: map[string]Tensor{"w": NewTensor([]int{-1, -1}, []float32{1})}},
		"both":                  {Tensors: map[string]Tensor{"w": {Shape: []int{2}, Float32: []float32{1}, Float64: []float64{math.Pi}}}},
		"name is reserved":      {Tensors: map[string]Tensor{metadataKey: NewTensor(nil, []float32{1})}},
		"it is reserved":        {Metadata: map[string]string{versionKey: "9"}},
		"not UTF-8":             {Metadata: map[string]string{"a": "\xff"}},
	} {
		assert.ErrorContains(t, Write(new(bytes.Buffer), f), want)
	}
}

func mode(t *testing.T, path string) os.FileMode {
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Mode()
}

func TestSavePermissionsAndLinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions")
	}
	folder := t.TempDir()
	path, ordinary, link := filepath.Join(folder, "m"), filepath.Join(folder, "ordinary"), filepath.Join(folder, "link")
	require.NoError(t, os.WriteFile(ordinary, nil, 0o666))
	require.NoError(t, Save(path, &File{}))
	assert.Equal(t, mode(t, ordinary), mode(t, path))

	require.NoError(t, os.Symlink(path, link))
	for _, want := range []os.FileMode{0o600, 0o666} {
		require.NoError(t, os.Chmod(path, want))
		require.NoError(t, Save(link, sample()))
		assert.Equal(t, want, mode(t, path))
	}

	require.Error(t, Save(path, &File{Tensors: map[string]Tensor{"empty scalar": {}}}))
	got, err := Load(path, Read)
	require.NoError(t, err)
	assert.Equal(t, sample(), got)
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Len(t, entries, 3)
}

func TestCheckWritable(t *testing.T) {
	folder := t.TempDir()
	assert.NoError(t, CheckWritable(filepath.Join(folder, "m"), Model))
	assert.ErrorContains(t, CheckWritable(folder, Model), "it is a folder")
	assert.ErrorContains(t, CheckWritable("", Model), "empty")
	assert.ErrorIs(t, CheckWritable(filepath.Join(folder, "absent", "m"), Model), os.ErrNotExist)
	assert.ErrorIs(t, CheckWritable(filepath.Join(folder, "absent")+"/", Model), os.ErrNotExist)
	assert.Error(t, CheckWritable(filepath.Join(folder, strings.Repeat("m", 5000)), Model))
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func FuzzRead(f *testing.F) {
	f.Add(written(f, sample()))
	f.Add(written(f, &File{}))
	f.Fuzz(func(t *testing.T, content []byte) {
		if file, err := Read(bytes.NewReader(content)); err == nil {
			_, err = Read(bytes.NewReader(written(t, file)))
			require.NoError(t, err)
		}
	})
}
