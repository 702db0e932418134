package ranks

import (
	"bytes"
	"encoding/gob"
	"time"
)

// PollPeriod is the pause between two looks for a message. MPI's own waits would keep a core busy.
const PollPeriod = 500 * time.Microsecond

// mailbox carries messages of one type. Those that a rank sends to itself never leave the process.
type mailbox[M any] struct {
	link Link
	tag  int
	own  chan M
}

func (b mailbox[M]) send(to int, message M) error {
	if to == b.link.Rank() {
		b.own <- message
		return nil
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(message); err != nil {
		return err
	}
	return b.link.Send(to, b.tag, encoded.Bytes())
}

// receive waits for a message, though no longer than the PollPeriod.
func (b mailbox[M]) receive() (message M, arrived bool, err error) {
	encoded, err := b.link.Poll(b.tag)
	switch {
	case err != nil:
		return message, false, err
	case encoded != nil:
		err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&message)
		return message, err == nil, err
	}
	select {
	case message = <-b.own:
		return message, true, nil
	case <-time.After(PollPeriod):
		return message, false, nil
	}
}
