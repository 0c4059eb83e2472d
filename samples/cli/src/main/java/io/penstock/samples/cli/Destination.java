package io.penstock.samples.cli;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/** Where {@code receive} writes. Closing it before {@link #commit} undoes what can be undone. */
interface Destination extends AutoCloseable {
  /** The kernel's own limit on a chain of symbolic links. */
  int MAX_LINKS = 40;

  /** Returns the channel to write to. For a FIFO, the first call waits for a reader. */
  FileChannel channel() throws IOException;

  /** Makes what was written the result. */
  void commit() throws IOException;

  @Override
  void close();

  /**
   * Checks that a file can be written, and follows symbolic links as a shell's redirection does.
   */
  static Destination open(String file) throws IOException {
    if (file.equals("-")) {
      return new StreamDestination(null);
    }
    Path path = Path.of(file).toAbsolutePath();
    if (file.endsWith("/") || Files.isDirectory(path)) {
      throw new Failure("'" + file + "' is a folder; name the file to write");
    }
    if (Files.exists(path) && !Files.isWritable(path)) {
      throw new FileSystemException(file, null, "It is read-only");
    }
    for (int links = 0; Files.isSymbolicLink(path); links++) {
      if (links == MAX_LINKS) {
        throw new FileSystemException(file, null, "Too many levels of symbolic links");
      }
      if (path.resolveSibling(".").toRealPath().startsWith("/proc")) {
        // Such as /dev/stdout: an open descriptor, which a file renamed into place would miss.
        return new StreamDestination(path);
      }
      path = path.resolveSibling(Files.readSymbolicLink(path));
    }
    if (Files.exists(path) && Files.readAttributes(path, BasicFileAttributes.class).isOther()) {
      return new StreamDestination(path);
    }
    return new FileDestination(path);
  }
}
