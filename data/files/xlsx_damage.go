package files

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"
)

// checkWorkbook reads every part of the archive once before excelize does, which ignores checksums
// and takes the first error in a sheet for its end.
func checkWorkbook(ctx context.Context, content []byte) (*cellSurvey, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, fmt.Errorf("the xlsx workbook is damaged or cut short: %w", err)
	}
	room := uint64(maxWorkbookBytes)
	for _, part := range archive.File {
		if part.UncompressedSize64 > room {
			return nil, errLargeWorkbook
		}
		room -= part.UncompressedSize64
	}
	survey := new(cellSurvey)
	for _, part := range archive.File {
		if err := checkPart(ctx, content, part, survey); err != nil {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("the xlsx workbook is damaged: %.80q: %w", part.Name, err))
		}
	}
	if survey.textsNeeded > survey.texts {
		return nil, fmt.Errorf("the xlsx workbook is damaged: its cells refer to %d texts, but it has %d", survey.textsNeeded, survey.texts)
	}
	return survey, nil
}

func checkPart(ctx context.Context, content []byte, part *zip.File, survey *cellSurvey) error {
	// No checksum covers a part's name, but a second copy of it comes before the part's data.
	start, err := part.DataOffset()
	if err != nil {
		return err
	}
	if bytes.LastIndex(content[max(0, start-2*math.MaxUint16):start], []byte(part.Name)) < 0 {
		return errors.New("the part has two names")
	}
	unzipped, err := part.Open()
	if err != nil {
		return err
	}
	defer unzipped.Close()
	reader := contextReader{ctx, unzipped}
	if ending := path.Ext(part.Name); strings.HasPrefix(part.Name, "xl") && (ending == ".xml" || ending == ".rels") {
		return checkXML(reader, survey)
	}
	_, err = io.Copy(io.Discard, reader)
	return err
}

func checkXML(r io.Reader, survey *cellSurvey) error {
	decoder := xml.NewDecoder(r)
	decoder.CharsetReader = charset.NewReaderLabel
	for isFirst := true; ; isFirst = false {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && isFirst:
			return errors.New("the part is empty")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		if err := survey.see(token); err != nil {
			return err
		}
	}
}

// cellSurvey finds the cells that excelize would give as empty, though they are not.
type cellSurvey struct {
	texts, textsNeeded int  // in the table of shared strings
	lacksResults       bool // of some formulas

	element, cellType string
	awaitsResult      bool
}

func (s *cellSurvey) see(token xml.Token) error {
	switch token := token.(type) {
	case xml.StartElement:
		s.element = token.Name.Local
		switch s.element {
		case "si":
			s.texts++
		case "c":
			s.cellType, s.awaitsResult = typeOf(token), false
		case "f":
			s.awaitsResult = true
		case "v":
			s.awaitsResult = s.awaitsResult && s.cellType != "str" // a text may be empty
		}
	case xml.EndElement:
		s.lacksResults = s.lacksResults || s.awaitsResult && token.Name.Local == "c"
	case xml.CharData:
		value := bytes.TrimSpace(token)
		if s.element != "v" || len(value) == 0 {
			return nil
		}
		s.awaitsResult = false
		if s.cellType == "s" {
			index, err := strconv.ParseUint(string(value), 10, 30)
			if err != nil {
				return fmt.Errorf("a cell refers to the text number %.20q", value)
			}
			s.textsNeeded = max(s.textsNeeded, int(index)+1)
		}
	}
	return nil
}

func typeOf(cell xml.StartElement) string {
	for _, attribute := range cell.Attr {
		if attribute.Name.Local == "t" {
			return attribute.Value
		}
	}
	return ""
}
