// Times proxbase from C++ with google-benchmark. bench/harness/workers.py starts this program, and
// describes the requests that it answers.

#include <cstdlib>
#include <iostream>
#include <sstream>

#include "contender.hpp"

namespace {

std::size_t allocated_bytes = 0;

/// Keeps the time of a run, and prints nothing.
struct Stopwatch : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    seconds = runs[0].real_accumulated_time;
  }

  double seconds = 0;
};

struct Measured {
  double seconds;
  std::size_t bytes;
};

Measured measure(bench::Contender& contender, benchmark::IterationCount calls) {
  std::size_t bytes = 0;
  benchmark::ClearRegisteredBenchmarks();
  benchmark::RegisterBenchmark("", [&](benchmark::State& state) {
    const std::size_t before = allocated_bytes;
    contender.run(state);
    bytes = allocated_bytes - before;
  })->Iterations(calls);
  Stopwatch stopwatch;
  benchmark::RunSpecifiedBenchmarks(&stopwatch);
  return {stopwatch.seconds, bytes};
}

using Words = std::vector<std::string>;

/// Reads an array whose extents are the words from the fourth on.
template <class T>
Eigen::MatrixX<T> read_array(const Words& words) {
  const auto extent = [&](std::size_t at) { return at < words.size() ? std::stol(words[at]) : 1; };
  Eigen::MatrixX<T> array(extent(3), extent(4));
  std::cin.read(reinterpret_cast<char*>(array.data()), array.size() * sizeof(T));
  return array;
}

template <class T>
bench::AnyInputs read_inputs(const Words& words) {
  bench::Inputs<T> inputs(std::stoi(words[2]));
  for (auto& x : inputs) x = read_array<T>(words);
  return inputs;
}

class Server {
 public:
  void answer(const Words& words) {
    const std::string& verb = words[0];
    if (verb == "array") {
      request_.arguments[std::stoi(words[1])] = read_array<double>(words);
      std::cout << "ok\n";
    } else if (verb == "inputs") {
      request_.inputs =
          words[1] == "float32" ? read_inputs<float>(words) : read_inputs<double>(words);
      std::cout << "ok\n";
    } else if (verb == "prepare") {
      request_.oracle = words[2];
      const auto& made = contenders_[words[1]] = bench::make_contender(words[3], request_);
      std::cout << (made ? "ok\n" : "error\tnot in bench/cpp/functions.cpp\n");
    } else if (verb == "seconds") {
      std::cout << "ok\t" << measure(*contenders_.at(words[1]), std::stol(words[2])).seconds
                << '\n';
    } else if (verb == "allocated") {
      std::cout << "ok\t" << measure(*contenders_.at(words[1]), 1).bytes << '\n';
    } else {
      const std::string_view result = contenders_.at(words[1])->result();
      std::cout << "ok\t" << result.size() << '\n' << result;
    }
    std::cout.flush();
  }

 private:
  bench::Request request_;
  std::map<std::string, std::unique_ptr<bench::Contender>> contenders_;
};

}  // namespace

#ifdef __GLIBC__
// NOLINTBEGIN(bugprone-reserved-identifier): glibc's name
extern "C" void* __libc_malloc(std::size_t size);

/// Both `new` and Eigen end here.
extern "C" void* malloc(std::size_t size) noexcept {
  allocated_bytes += size;
  return __libc_malloc(size);
}
// NOLINTEND(bugprone-reserved-identifier)
#endif

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  Server server;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream stream(line);
    Words words;
    for (std::string word; std::getline(stream, word, '\t');) words.push_back(word);
    server.answer(words);
  }
}
