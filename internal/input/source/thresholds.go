package source

// Thresholds are the sizes at which reading takes another code path. They
// trade memory for speed, and no answer may depend on them.
type Thresholds struct {
	// SplitList is the size in bytes past which a List is parsed item by item.
	SplitList int
	// Document is the most text that is parsed in one piece, and the most that
	// aliases may add to it. A larger List is streamed, and all else is refused.
	Document int
	// StreamInMemory is how many bytes of a stream are kept without a temporary file.
	StreamInMemory int
	// KeptInputs is how many bytes of the files in directories stay in memory between passes.
	KeptInputs int
	// WordsBlock is how many bytes of a file are searched for words at a time.
	WordsBlock int
	// BytesAhead and ChunksAhead (for each worker) bound how far reading runs
	// ahead of the output. A chunk larger than BytesAhead is worked on alone.
	BytesAhead, ChunksAhead int
}

// Sizes holds the thresholds in force. Only tests change it, before they read anything.
var Sizes = Thresholds{
	SplitList:      4 << 20,
	Document:       32 << 20,
	StreamInMemory: 8 << 20,
	KeptInputs:     16 << 20,
	WordsBlock:     64 << 20,
	BytesAhead:     8 << 20,
	ChunksAhead:    32,
}
