package fileserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"strings"
	"sync"
	"time"

	"natron/internal/job"
	"natron/transport"
)

const (
	// inlineSize is the size up to which a file's content travels with its description.
	inlineSize = 64 << 10
	// inlineBudget bounds the content in one reply; the rest is fetched when it is read.
	inlineBudget = 2 << 20
	maxViews     = 1024
	// listingLife is how long the minions of one job share a listing.
	listingLife = 5 * time.Second
	maxListings = 64
	maxFolders  = 16
)

// Service answers minions' requests for files.
type Service struct {
	open  func() job.Files
	turns chan struct{} // bounds the memory in replies being made

	mu       sync.Mutex
	views    map[string]job.Files
	oldViews map[string]job.Files
	listings map[listingKey]*listing
}

type listingKey struct{ jid, saltenv, folder string }

type listing struct {
	expires time.Time
	get     func() ([]job.Entry, error)
}

// NewService serves the views that open returns, one for each job.
func NewService(open func() job.Files) *Service {
	return &Service{open: open, turns: make(chan struct{}, 8*runtime.GOMAXPROCS(0)),
		views: map[string]job.Files{}, listings: map[listingKey]*listing{}}
}

// Handlers returns the service's operations.
func (s *Service) Handlers() transport.Handlers {
	return transport.Handlers{
		transport.OpEnvs: transport.Handle(func(ctx context.Context, _ string, request transport.FilesRequest) ([]string, error) {
			return s.view(request.JID).Envs(ctx)
		}),
		transport.OpStat:  inTurn(s.turns, transport.Handle(s.stat)),
		transport.OpList:  inTurn(s.turns, transport.Handle(s.list)),
		transport.OpChunk: inTurn(s.turns, transport.Handle(s.chunk)),
	}
}

func inTurn(turns chan struct{}, handler transport.Handler) transport.Handler {
	return func(ctx context.Context, id string, request []byte) (any, error) {
		turns <- struct{}{}
		defer func() { <-turns }()
		return handler(ctx, id, request)
	}
}

// view keeps two generations of views, so that one in use outlives many newer ones.
func (s *Service) view(jid string) job.Files {
	if _, err := job.TimeOfJID(jid); err != nil {
		return s.open()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	view := s.views[jid]
	if view == nil {
		if view = s.oldViews[jid]; view == nil {
			view = s.open()
		}
		if len(s.views) >= maxViews {
			s.oldViews, s.views = s.views, map[string]job.Files{}
		}
		s.views[jid] = view
	}
	return view
}

func (s *Service) stat(ctx context.Context, _ string, request transport.FilesRequest) ([]transport.File, error) {
	view := s.view(request.JID)
	described := make([]transport.File, len(request.Paths))
	budget := int64(inlineBudget)
	for i, path := range request.Paths {
		info, err := view.Stat(ctx, request.Saltenv, path)
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				described[i].Error = err.Error()
			}
			continue
		}
		file := &described[i]
		*file = transport.File{Found: true, Size: info.Size, Mode: uint32(info.Mode), Hash: info.Hash[:]}
		if known := i < len(request.Have) && string(request.Have[i]) == string(file.Hash); !known && info.Size <= min(inlineSize, budget) {
			file.Content, err = view.Read(ctx, request.Saltenv, path)
			file.Inline = err == nil
			budget -= info.Size
		}
	}
	return described, nil
}

func (s *Service) list(ctx context.Context, _ string, request transport.FilesRequest) ([]job.Entry, error) {
	if len(request.Paths) == 0 || len(request.Paths) > maxFolders {
		return nil, fmt.Errorf("a listing takes 1 to %d folders", maxFolders)
	}
	view := s.view(request.JID)
	scan := func() (all []job.Entry, _ error) {
		for _, folder := range request.Paths {
			entries, err := view.List(ctx, request.Saltenv, folder)
			if all = append(all, entries...); err != nil {
				return nil, err
			} else if len(all) > MaxEntries {
				return nil, fmt.Errorf("the folders hold more than %d entries", MaxEntries)
			}
		}
		return all, nil
	}
	if _, err := job.TimeOfJID(request.JID); err != nil {
		return scan()
	}
	return s.sharedListing(listingKey{request.JID, request.Saltenv, strings.Join(request.Paths, "\x00")}, scan).get()
}

func (s *Service) sharedListing(key listingKey, scan func() ([]job.Entry, error)) *listing {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if shared := s.listings[key]; shared != nil && now.Before(shared.expires) {
		return shared
	}
	for other, shared := range s.listings {
		if len(s.listings) >= maxListings || now.After(shared.expires) {
			delete(s.listings, other)
		}
	}
	s.listings[key] = &listing{expires: now.Add(listingLife), get: sync.OnceValues(scan)}
	return s.listings[key]
}

func (s *Service) chunk(ctx context.Context, _ string, request transport.ChunkRequest) ([]byte, error) {
	file, err := s.view(request.JID).Open(ctx, request.Saltenv, request.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if seeker, ok := file.(io.Seeker); ok {
		_, err = seeker.Seek(request.Offset, io.SeekStart)
	} else {
		_, err = io.CopyN(io.Discard, file, request.Offset)
	}
	if err != nil {
		return nil, err
	}
	data := make([]byte, transport.PartSize)
	n, err := io.ReadFull(file, data)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}
