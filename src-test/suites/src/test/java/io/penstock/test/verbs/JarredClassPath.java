package io.penstock.test.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/** This JVM's class path with each folder packed into a jar, as a class data archive requires. */
final class JarredClassPath {
  private JarredClassPath() {}

  static String in(Path folder) {
    ToolProvider jar = ToolProvider.findFirst("jar").orElseThrow();
    List<String> entries = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (Files.isDirectory(Path.of(entry))) {
        String packed = folder.resolve(entries.size() + ".jar").toString();
        assertThat(jar.run(System.out, System.err, "c0f", packed, "-C", entry, ".")).isZero();
        entries.add(packed);
      } else if (Files.exists(Path.of(entry))) {
        entries.add(entry);
      }
    }
    return String.join(File.pathSeparator, entries);
  }
}
