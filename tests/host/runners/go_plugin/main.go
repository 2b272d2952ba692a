// A compiled plugin that uses the shared-memory data plane, written from its description.
package main

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
)

type object = map[string]any

type ref struct {
	Offset, Length, Flags uint32
	Generation            uint64
}

type message struct {
	ID     uint64          `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
}

type params struct {
	Name, Stage, Channel string
	Frame                ref
	Seq                  uint64
	ShmSize              int    `json:"shm_size"`
	ShmVersion           int    `json:"shm_version"`
	ArgsLen              uint32 `json:"args_len"`
	InputLen             uint32 `json:"input_len"`
}

var (
	region  []byte
	lock    sync.Mutex
	last    uint64
	waiting = map[uint64]chan message{}
	le      = binary.LittleEndian
)

func encode(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

func send(m message) {
	lock.Lock()
	defer lock.Unlock()
	os.Stdout.Write(append(encode(m), '\n'))
}

func call(method string, given any) message {
	box := make(chan message, 1)
	lock.Lock()
	last++
	id := last
	waiting[id] = box
	lock.Unlock()
	send(message{ID: id, Method: method, Params: encode(given)})
	return <-box
}

func allocate(data []byte) ref {
	var reply struct{ Ref ref }
	json.Unmarshal(call("arena.alloc", object{"size": len(data)}).Result, &reply)
	copy(region[reply.Ref.Offset:], data)
	return reply.Ref
}

// The result goes after the input if it fits, and else in a block of the plugin's own.
func answer(frame ref, used uint32, data []byte) ref {
	if uint32(len(data)) <= frame.Length-used {
		copy(region[frame.Offset+used:], data)
		return ref{Offset: frame.Offset + used, Length: uint32(len(data)), Flags: 1}
	}
	block := allocate(data)
	block.Flags = 3
	return block
}

func tool(name string, args object) (any, error) {
	text, _ := args["text"].(string)
	switch name {
	case "go_echo":
		times, _ := args["times"].(float64)
		return object{"echo": strings.Repeat(text, int(times)), "arch": runtime.GOARCH}, nil
	case "go_insert":
		block := allocate(encode(object{"id": "from-go", "content": text, "attachments": nil}))
		call("arena.free", object{"ref": block})
		allocate([]byte("a block that must not land on the freed one"))
		return call("doc.insert", object{"doc_ref": block}).Error, nil
	case "go_inject":
		given := object{"source": "go", "channel": "go", "text_ref": allocate([]byte(text))}
		return call("io.injectInputSync", given).Result, nil
	case "go_scribble":
		for i := range region {
			region[i] = 0xff
		}
		return nil, errors.New(fmt.Sprint("scribbled; truncating: ", syscall.Ftruncate(3, 0)))
	}
	return nil, errors.New("no such tool")
}

func stage(name string) {
	call("stage.lock", nil)
	defer call("stage.unlock", nil)
	segment := region[le.Uint32(region[20:]):][:le.Uint32(region[24:])]
	if le.Uint32(segment) != 0x48415348 || le.Uint32(segment[4:]) != 1 {
		panic("not a stage segment")
	}
	data, table := segment[le.Uint32(segment[8:]):], segment[le.Uint32(segment[20:]):]
	get := func(field int) string {
		return string(data[le.Uint32(table[8*field:]):][:le.Uint32(table[8*field+4:])])
	}
	set := func(field int, value string) {
		used := le.Uint32(segment[16:])
		copy(data[used:], value)
		le.PutUint32(table[8*field:], used)
		le.PutUint32(table[8*field+4:], uint32(len(value)))
		le.PutUint32(segment[16:], used+uint32(len(value)))
		le.PutUint64(segment[24:], le.Uint64(segment[24:])+1)
	}
	switch {
	case name == "on_input" && get(0) == "ping":
		set(6, "pong from "+get(7)+" on "+get(17))
		segment[209] = 1
	case name == "before_toolcall":
		set(9, strings.ReplaceAll(get(9), "swap me", "swapped"))
	case name == "before_output":
		set(5, get(5)+" [go]")
	}
}

func serve(method string, p params) (any, error) {
	input := func(length uint32) []byte { return region[p.Frame.Offset:][:length] }
	var args object
	switch method {
	case "handshake":
		var err error
		region, err = syscall.Mmap(3, 0, p.ShmSize, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
		if err != nil || p.ShmVersion != 1 || le.Uint32(region) != 0x554D5352 {
			return nil, errors.New("no shared memory")
		}
		return object{"protocol": 2, "sdk_version": "1.3.0", "pid": os.Getpid()}, nil
	case "plugin.start":
		fmt.Println("go plugin started")
		for _, name := range []string{"go_echo", "go_insert", "go_inject", "go_scribble"} {
			def := object{"name": name, "parameters": nil}
			call("tool.register", object{"name": name, "def": def, "has_cleaner": true})
		}
		for _, name := range []string{"on_input", "before_toolcall", "before_output"} {
			call("stage.register", object{"stage": name, "scope": "global"})
		}
		call("output.register", object{"name": "go", "caps": 1, "def": object{"NoMemory": true}})
		call("lifecycle.autoRestart", object{"enabled": true})
	case "tool.invoke":
		json.Unmarshal(input(p.ArgsLen), &args)
		result, err := tool(p.Name, args)
		if err != nil {
			return nil, err
		}
		return object{"result_ref": answer(p.Frame, p.ArgsLen, encode(result))}, nil
	case "cleaner.invoke":
		cleaned := strings.ToUpper(string(input(p.InputLen)))
		return object{"text_ref": answer(p.Frame, p.InputLen, []byte(cleaned))}, nil
	case "output.invoke":
		json.Unmarshal(input(p.ArgsLen), &args)
		fmt.Fprintln(os.Stderr, "sent", args["payload"])
		return object{"status": "queued"}, nil
	case "stage.invoke":
		stage(p.Stage)
		return object{"dirty_fields": 1, "seq": p.Seq}, nil
	}
	return nil, nil
}

func handle(m message) {
	var p params
	json.Unmarshal(m.Params, &p)
	if result, err := serve(m.Method, p); err != nil {
		send(message{ID: m.ID, Error: err.Error()})
	} else {
		send(message{ID: m.ID, Result: encode(result)})
	}
	if m.Method == "plugin.stop" {
		os.Exit(0)
	}
}

func main() {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		var m message
		json.Unmarshal(lines.Bytes(), &m)
		if m.Method != "" {
			go handle(m)
			continue
		}
		lock.Lock()
		waiting[m.ID] <- m
		lock.Unlock()
	}
}
