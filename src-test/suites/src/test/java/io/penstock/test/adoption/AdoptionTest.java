package io.penstock.test.adoption;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.test.races.Tool;
import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Installs the library as a release would, and uses it from a project that shares nothing with it.
 */
@Tag("once")
@Tag("slow")
class AdoptionTest {
  private static final Path CHECKOUT = Path.of("../..").toAbsolutePath().normalize();
  private static final List<String> LIBRARIES =
      List.of("reactive-core", "cma-publisher", "rdma-publisher");
  private static final List<Path> LINKS = new ArrayList<>();

  @TempDir static Path temp;
  private static Path repository;
  private static String version;

  @BeforeAll
  static void install() throws Exception {
    repository = temp.resolve("repository");
    Path cache =
        Path.of(
            System.getProperty(
                "localRepository", System.getProperty("user.home") + "/.m2/repository"));
    linkAllBut(cache, repository, "io");
    linkAllBut(cache.resolve("io"), repository.resolve("io"), "penstock");

    Path sources = temp.resolve("sources");
    for (String part :
        List.of(
            "pom.xml",
            "samples/pom.xml",
            "samples/cli/pom.xml",
            "src-test/pom.xml",
            "src-test/benchmarks/pom.xml",
            "src-test/suites/pom.xml")) {
      copy(CHECKOUT.resolve(part), sources.resolve(part));
    }
    for (String library : LIBRARIES) {
      for (String part : List.of(library + "/pom.xml", library + "/src/main")) {
        copy(CHECKOUT.resolve(part), sources.resolve(part));
      }
    }
    maven(
        sources,
        "-Prelease",
        "-DcliOnly",
        "-Dmaven.test.skip",
        "--also-make",
        "--projects",
        String.join(",", LIBRARIES),
        "install");
    try (Stream<Path> versions = Files.list(repository.resolve("io/penstock/reactive-core"))) {
      version =
          versions.filter(Files::isDirectory).findFirst().orElseThrow().getFileName().toString();
    }
  }

  @AfterAll
  static void unlinkTheCache() throws IOException {
    for (Path link : LINKS) {
      Files.delete(link);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "reactive-core, io.penstock, io/penstock",
    "cma-publisher, io.penstock.cma, io/penstock/cma",
    "rdma-publisher, io.penstock.verbs, io/penstock/verbs"
  })
  void eachLibraryHasAModuleNameSourcesAndJavadoc(String artifact, String module, String folder)
      throws IOException {
    assertThat(ModuleFinder.of(jar(artifact, "")).findAll())
        .map(found -> found.descriptor().name())
        .containsExactly(module);
    assertThat(entries(jar(artifact, "-sources"))).contains(folder + "/package-info.java");
    assertThat(entries(jar(artifact, "-javadoc")))
        .anyMatch(name -> name.endsWith(folder + "/package-summary.html"))
        .noneMatch(name -> name.contains("/internal/"));
  }

  @ParameterizedTest
  @CsvSource({"-P!boot-3.5, reactor-core-3.9.", "-Pboot-3.5, reactor-core-3.7."})
  void aSeparateProjectBuildsAndRuns(String profile, String reactor, @TempDir Path project)
      throws Exception {
    copy(Path.of("src/test/resources/adoption"), project);
    maven(
        project,
        profile,
        "-Dpenstock.version=" + version,
        "-Dmdep.outputFile=path",
        "compiler:compile",
        "dependency:build-classpath");
    String path = "target/classes:" + Files.readString(project.resolve("path"));
    assertThat(path)
        .contains(reactor)
        .doesNotContain("micrometer", "picocli", "slf4j-simple", "spring");

    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String results = ", 1000, 500, 1000, UNKNOWN_ROUTE, 42, 18, 11]";
    assertThat(
            run(
                project,
                List.of(
                    java,
                    "--enable-native-access=ALL-UNNAMED",
                    "-cp",
                    path,
                    "example.Adopter",
                    "cma",
                    "tcp")))
        .contains("[cma" + results, "[tcp" + results);
    assertThat(
            run(
                project,
                List.of(
                    java,
                    "-p",
                    path,
                    "--add-modules=ALL-MODULE-PATH",
                    "-m",
                    "example/example.Adopter",
                    "cma")))
        .contains("[cma" + results);
  }

  /** Shares the user's downloads with the throw-away repository, apart from one folder. */
  private static void linkAllBut(Path cache, Path own, String except) throws IOException {
    Files.createDirectories(own);
    try (Stream<Path> entries = Files.list(cache)) {
      for (Path entry : entries.filter(each -> !each.endsWith(except)).toList()) {
        LINKS.add(Files.createSymbolicLink(own.resolve(entry.getFileName()), entry));
      }
    }
  }

  private static void copy(Path from, Path to) throws IOException {
    try (Stream<Path> files = Files.walk(from)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Path target = to.resolve(from.relativize(file));
        Files.createDirectories(target.getParent());
        Files.copy(file, target);
      }
    }
  }

  private static Path jar(String artifact, String classifier) {
    return repository.resolve(
        Path.of("io/penstock", artifact, version, artifact + "-" + version + classifier + ".jar"));
  }

  private static List<String> entries(Path jar) throws IOException {
    try (JarFile file = new JarFile(jar.toFile())) {
      return file.stream().map(JarEntry::getName).toList();
    }
  }

  private static void maven(Path folder, String... args) throws Exception {
    copy(CHECKOUT.resolve(".mvn"), folder.resolve(".mvn"));
    Stream<String> command =
        Stream.of("mvn", "--batch-mode", "--quiet", "-Dmaven.repo.local=" + repository);
    run(folder, Stream.concat(command, Stream.of(args)).toList());
  }

  private static String run(Path folder, List<String> command) throws Exception {
    return Tool.run(folder, Duration.ofMinutes(10), command);
  }
}
