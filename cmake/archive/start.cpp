// In the archive, bin/flowd and bin/flowctl-remote are this static program. It runs the program of
// its own name in ../FLOW_PRIVATE_FOLDER, with the loader and libraries that are there.
//
// A program cannot name its loader by a relative path. To exec the loader would make that
// /proc/self/exe, by which flowd starts itself and tells Slurm what to run, and LD_LIBRARY_PATH
// would reach the steps. So this does what the kernel does for a loader: maps it, and jumps to it.

#include <alloca.h>
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sysexits.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

namespace {

using Word = std::uintptr_t;

Word as_word(const void* pointer) { return reinterpret_cast<Word>(pointer); }

[[noreturn]] void fail(const std::string& path) {
  ::err(EX_UNAVAILABLE, "bin/ and lib/ must stay together as the archive has them: %s",
        path.c_str());
}

std::string private_program() {
  std::array<char, PATH_MAX> text{};
  if (::readlink("/proc/self/exe", text.data(), text.size() - 1) < 0) fail("/proc/self/exe");
  const std::string path = text.data();
  const std::size_t name = path.rfind('/');
  // An upgrade makes it "NAME (deleted)", and leaves this version's private folder.
  return path.substr(0, name) + "/../" FLOW_PRIVATE_FOLDER +
         path.substr(name, path.find(' ', name) - name);
}

bool map_segment(int file, const Elf64_Phdr& segment, char* base) {
  const std::size_t page = ::getauxval(AT_PAGESZ);
  const std::size_t lead = segment.p_vaddr % page;
  char* const start = base + segment.p_vaddr - lead;
  const int rights = PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                     ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  const std::size_t stored = lead + segment.p_filesz;
  if (::mmap(start, stored, rights, MAP_PRIVATE | MAP_FIXED, file,
             static_cast<off_t>(segment.p_offset - lead)) == MAP_FAILED)
    return false;
  // The rest of the last page is the start of the variables that the file does not store.
  if (segment.p_memsz > segment.p_filesz) std::memset(start + stored, 0, -stored % page);
  return true;
}

/// Gives the loader's header, which is at its base address.
const Elf64_Ehdr& map_loader(const std::string& path) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  Elf64_Ehdr header{};
  if (file < 0 || ::read(file, &header, sizeof(header)) != sizeof(header)) fail(path);
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  const auto table_size = static_cast<ssize_t>(std::span(segments).size_bytes());
  if (::pread(file, segments.data(), table_size, static_cast<off_t>(header.e_phoff)) != table_size)
    fail(path);
  std::erase_if(segments, [](const Elf64_Phdr& each) { return each.p_type != PT_LOAD; });
  if (segments.empty()) fail(path);
  void* const base = ::mmap(nullptr, segments.back().p_vaddr + segments.back().p_memsz,
                            PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) fail(path);
  for (const Elf64_Phdr& segment : segments) {
    if (!map_segment(file, segment, static_cast<char*>(base))) fail(path);
  }
  ::close(file);
  return *static_cast<const Elf64_Ehdr*>(base);
}

/// What a process finds on its stack: the count of arguments, those, the environment, and the
/// kernel's facts about the program, which are made to describe the loader.
std::vector<Word> first_stack(const std::vector<const char*>& arguments, char** environment,
                              const Elf64_Ehdr& loader) {
  std::vector<Word> stack{arguments.size()};
  for (const char* argument : arguments) stack.push_back(as_word(argument));
  stack.push_back(0);
  do {
    stack.push_back(as_word(*environment));
  } while (*environment++ != nullptr);
  for (const auto* fact = reinterpret_cast<const Elf64_auxv_t*>(environment);; ++fact) {
    Word value = fact->a_un.a_val;
    if (fact->a_type == AT_PHDR) value = as_word(&loader) + loader.e_phoff;
    if (fact->a_type == AT_PHNUM) value = loader.e_phnum;
    if (fact->a_type == AT_ENTRY) value = as_word(&loader) + loader.e_entry;
    stack.insert(stack.end(), {fact->a_type, value});
    if (fact->a_type == AT_NULL) return stack;
  }
}

[[noreturn]] void enter(const Elf64_Ehdr& loader, const std::vector<Word>& stack) {
  const Word entry = as_word(&loader) + loader.e_entry;
  auto* const top = static_cast<Word*>(alloca(stack.size() * sizeof(Word)));
  std::ranges::copy(stack, top);
#if defined(__x86_64__)
  asm volatile("mov %0, %%rsp; jmp *%1" : : "r"(top), "r"(entry) : "memory");
#elif defined(__aarch64__)
  asm volatile("mov sp, %0; br %1" : : "r"(top), "r"(entry) : "memory");
#else
#error "The archive can be built only for x86-64 and AArch64"
#endif
  __builtin_unreachable();
}

}  // namespace

int main(int argc, char** argv, char** environment) {
  const std::string program = private_program();
  const std::string path = program.substr(0, program.rfind('/')) + "/ld.so";
  const Elf64_Ehdr& loader = map_loader(path);
  // The loader expands $ORIGIN after it splits the list, so the folder's name may hold a colon.
  std::vector<const char*> arguments{path.c_str(), "--library-path", "$ORIGIN",
                                     "--argv0",    argv[0],          program.c_str()};
  arguments.insert(arguments.end(), argv + 1, argv + argc);
  enter(loader, first_stack(arguments, environment, loader));
}
