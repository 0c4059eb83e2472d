package io.penstock.bench;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The class paths of the contestants. */
final class ClassPath {
  private static final Pattern LIBRARY =
      Pattern.compile(
          "(.*/)?(reactive-core|cma-publisher|rdma-publisher)(/target/classes/?|-[^/]*\\.jar)");

  private ClassPath() {}

  static String own() {
    return System.getProperty("java.class.path");
  }

  /** Returns a class path with another build in place of Penstock; as it is, for an empty one. */
  static String withLibrary(String classPath, String library) {
    if (library.isEmpty()) {
      return classPath;
    }
    Stream<String> rest = entries(classPath).filter(entry -> !LIBRARY.matcher(entry).matches());
    return Stream.concat(entries(library), rest).collect(Collectors.joining(File.pathSeparator));
  }

  /** Throws if an entry does not exist, which a JVM would pass over in silence. */
  static void validate(String option, String library) {
    for (String entry : entries(library).toList()) {
      if (!Files.exists(Path.of(entry))) {
        throw new IllegalArgumentException(option + " names " + entry + ", which does not exist");
      }
    }
  }

  private static Stream<String> entries(String classPath) {
    return Arrays.stream(classPath.split(File.pathSeparator, -1)).filter(entry -> !entry.isEmpty());
  }
}
