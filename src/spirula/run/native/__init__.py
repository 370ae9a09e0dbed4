"""The native back end: a kernel becomes vector code through LLVM, with one invocation in each lane."""
