// mimalloc's own operator new aborts when memory runs out. These throw, so that the command can say what happened, and
// so that `culprit run` outlives a failed analysis.
#include <mimalloc.h>

#include <new>

void* operator new(std::size_t size) {
  void* const block = mi_malloc(size);
  return block != nullptr ? block : throw std::bad_alloc();
}

void* operator new[](std::size_t size) { return operator new(size); }

void operator delete(void* block) noexcept { mi_free(block); }
void operator delete[](void* block) noexcept { mi_free(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { mi_free(block); }
void operator delete[](void* block, std::size_t /*size*/) noexcept { mi_free(block); }
