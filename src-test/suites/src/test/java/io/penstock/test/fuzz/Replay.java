package io.penstock.test.fuzz;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Runs a fuzzer on each file of a folder, without Jazzer, which alone would not fit a small heap.
 */
public final class Replay {
  private Replay() {}

  /** Takes the fuzzer's class name and the folder. */
  public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
    Method fuzzer = Class.forName(arguments[0]).getMethod("fuzzerTestOneInput", byte[].class);
    try (Stream<Path> files = Files.list(Path.of(arguments[1]))) {
      List<Path> inputs = files.toList();
      for (Path input : inputs) {
        fuzzer.invoke(null, (Object) Files.readAllBytes(input));
      }
      System.out.println("replayed " + inputs.size() + " inputs");
    }
  }
}
