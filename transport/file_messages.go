package transport

// FilesRequest asks about served files. Requests with one JID share a view of the tree.
type FilesRequest struct {
	JID     string
	Saltenv string
	Paths   []string `cbor:",omitempty"`
	Have    [][]byte `cbor:",omitempty"` // by path: the hash of content that need not be sent again
}

// File describes one path of a FilesRequest.
type File struct {
	_       struct{} `cbor:",toarray"`
	Found   bool
	Size    int64
	Mode    uint32
	Hash    []byte
	Inline  bool // Content is the whole file
	Content []byte
	Error   string
}

// ChunkRequest asks for up to PartSize bytes of a file.
type ChunkRequest struct {
	JID, Saltenv, Path string
	Offset             int64
}
