package main

import (
	"bufio"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
)

// A request is one line of JSON to a server, which sends one reply. The verbs are:
//
//	prepare  release the previous case, plan this one for Implementations, and list the variants
//	run      call a variant CallCount times, and return the total time, which is negative if the library rejects the call
//	export   copy a variant's last result into the arena, if it is elsewhere
type request struct {
	Verb string

	ElementBytes    int
	Shape, Order    []int
	Implementations []string
	ThenRead        bool               // whether each call is followed by a sequential read of its result
	Tensor          *tensorDescription // in place of the above, for serve_tensor.py

	VariantIndex, CallCount int
}

type reply struct {
	Variants    []variantID
	Nanoseconds int64
}

type variantID struct{ Implementation, Label string }

// A server is a child process that times its implementations on the arena.
type server struct {
	implementations []string
	cmd             *exec.Cmd
	requests        io.WriteCloser
	replies         *jsontext.Decoder
}

func startServer(cmd *exec.Cmd, memory arena, implementations []string) (*server, error) {
	cmd.Stderr, cmd.ExtraFiles = os.Stderr, []*os.File{memory.file}
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &server{implementations, cmd, requests, jsontext.NewDecoder(replies)}, cmd.Start()
}

// sendRequest exits the program if the server has failed, since a comparison without its peers would overstate our speedup.
func (s *server) sendRequest(r request) (response reply) {
	err := json.MarshalEncode(jsontext.NewEncoder(s.requests), r)
	if err == nil {
		err = json.UnmarshalDecode(s.replies, &response)
	}
	if err != nil {
		log.Fatalf("the server of %v failed: %v", s.implementations, err)
	}
	return response
}

// prepareVariants returns the variants for c. If contenders is not nil, it prepares only their implementations.
func (s *server) prepareVariants(c benchmark.Case, thenRead bool, contenders []variantID) (variants []variant) {
	implementations := slices.DeleteFunc(slices.Clone(s.implementations), func(name string) bool {
		return contenders != nil && !slices.ContainsFunc(contenders, func(id variantID) bool { return id.Implementation == name })
	})
	prepare := request{Verb: "prepare", ElementBytes: c.ElementBytes, Shape: c.Shape, Order: c.Order, Implementations: implementations, ThenRead: thenRead}
	for i, id := range s.sendRequest(prepare).Variants {
		variants = append(variants, variant{
			variantID: id,
			batch: func(callCount int) time.Duration {
				if runtime.GOMAXPROCS(0) > 1 {
					defer time.Sleep(openMPSpinTime)
				}
				return time.Duration(s.sendRequest(request{Verb: "run", VariantIndex: i, CallCount: callCount}).Nanoseconds)
			},
			exportResult: func() { s.sendRequest(request{Verb: "export", VariantIndex: i}) },
		})
	}
	return variants
}

func (s *server) stop() {
	if err := errors.Join(s.requests.Close(), s.cmd.Wait()); err != nil {
		log.Printf("the server of %v: %v", s.implementations, err)
	}
}

// serveCmd is the server for strided on a second instruction set, which a process selects once, at startup.
type serveCmd struct {
	ISA string `arg:""`
}

func (s *serveCmd) Run() error {
	if strided.ISA() != s.ISA {
		return fmt.Errorf("--also %s: this build on this CPU runs %s", s.ISA, strided.ISA())
	}
	memory, err := openArena(os.NewFile(3, "arena"))
	if err != nil {
		return err
	}
	var current variant
	lines, replies := bufio.NewScanner(os.Stdin), jsontext.NewEncoder(os.Stdout)
	for lines.Scan() {
		var r request
		var response reply
		if err := json.Unmarshal(lines.Bytes(), &r); err != nil {
			return err
		}
		switch r.Verb {
		case "prepare":
			c := benchmark.Case{ElementBytes: r.ElementBytes, Shape: r.Shape, Order: r.Order}
			calls, err := c.Bind(memory.dst, memory.src)
			if err != nil {
				return err
			}
			current = newLocalVariant(r.Implementations[0], calls.RunPlan, memory.dst[:c.Bytes()], r.ThenRead)
			response.Variants = []variantID{current.variantID}
		case "run":
			response.Nanoseconds = int64(current.batch(r.CallCount))
		}
		if err := json.MarshalEncode(replies, response); err != nil {
			return err
		}
	}
	return lines.Err()
}
