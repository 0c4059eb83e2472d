package io.penstock.test.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Node;
import io.penstock.cma.CmaTransport;
import io.penstock.verbs.VerbsTransport;
import java.lang.module.ModuleDescriptor.Version;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The Penstock that this JVM has loaded: the checkout's, or a release's. */
public final class Library {
  /** The {@link #name} of the library that was built from the checkout. */
  public static final String MAIN = "main";

  private static final String NAME = findName();

  private Library() {}

  /** Returns the version of the release, or {@link #MAIN}. */
  public static String name() {
    return NAME;
  }

  public static boolean isRelease() {
    return !NAME.equals(MAIN);
  }

  /** Returns whether this JVM may call what a version, such as {@code 0.2.0}, added. */
  public static boolean isAtLeast(String version) {
    return !isRelease() || Version.parse(NAME).compareTo(Version.parse(version)) >= 0;
  }

  /** Returns the jar or folder from which each of the three modules was loaded. */
  public static List<Path> locations() {
    return Stream.of(Node.class, CmaTransport.class, VerbsTransport.class)
        .map(Library::location)
        .toList();
  }

  private static Path location(Class<?> type) {
    try {
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Asks the loaded classes, and not a setting, so that a wrong class path cannot go unnoticed. */
  private static String findName() {
    List<Path> locations = locations();
    if (locations.stream().noneMatch(each -> each.getParent().getParent().endsWith(".releases"))) {
      return MAIN;
    }
    String version = Node.class.getPackage().getImplementationVersion();
    assertThat(locations)
        .as("all modules come from release %s", version)
        .allMatch(each -> each.getParent().endsWith(".releases/" + version));
    return version;
  }
}
