// ELK takes most of a second to load and run, which would stall typing if the page did it.
import "elkjs/lib/elk-worker.min.js";
