package io.penstock.test.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaFileObject;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Keeps the README and the pages under {@code docs} true to the code. */
@Tag("once")
@Tag("slow")
class ManualTest {
  private static final Path CHECKOUT = Path.of("../..");
  private static final String CLASS_PATH = System.getProperty("java.class.path");
  private static final Pattern OUTPUT = Pattern.compile("(?ms)^```text\\n(.*?)^```");
  private static final Pattern LINK = Pattern.compile("]\\(([\\w./-]*)(?:#([\\w-]+))?\\)");
  private static final String FOR_ARROW = "--add-opens=java.base/java.nio=ALL-UNNAMED";

  @TempDir Path classes;

  @Test
  void everyExampleCompiles() throws IOException {
    List<Example> examples = new ArrayList<>();
    for (String page : pages()) {
      examples.addAll(examples(page));
    }
    assertThat(examples).hasSizeGreaterThan(10);
    assertThat(compile(examples)).isEmpty();
  }

  @Test
  void everyLinkLeadsToAFileAndItsHeading() throws IOException {
    for (String page : pages()) {
      for (MatchResult link : LINK.matcher(read(page)).results().toList()) {
        Path own = CHECKOUT.resolve(page);
        Path target = link.group(1).isEmpty() ? own : own.resolveSibling(link.group(1));
        assertThat(target).as("%s in %s", link.group(), page).exists();
        if (link.group(2) != null) {
          assertThat(anchors(target)).as("%s in %s", link.group(), page).contains(link.group(2));
        }
      }
    }
  }

  @Test
  void theReadmeListsEveryPage() throws IOException {
    assertThat(read("README.md"))
        .contains(pages().stream().skip(1).map(page -> "(" + page + ")").toList());
  }

  private static List<String> anchors(Path page) throws IOException {
    return Files.readAllLines(page).stream()
        .filter(line -> line.matches("#+ .*"))
        .map(
            line -> line.replaceAll("^#+ |[^\\w -]", "").replace(' ', '-').toLowerCase(Locale.ROOT))
        .toList();
  }

  /** The README comes first. */
  private static List<String> pages() throws IOException {
    try (Stream<Path> files = Files.list(CHECKOUT.resolve("docs"))) {
      return Stream.concat(
              Stream.of(
                  "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "src-test/benchmarks/README.md"),
              files.map(file -> "docs/" + file.getFileName()).filter(name -> name.endsWith(".md")))
          .toList();
    }
  }

  @Test
  void aBrokenExampleIsReportedWithItsPlace() {
    List<Example> broken = Example.of("page.md", "text\n\n```java\nendpoint.shout();\n```\n");
    assertThat(compile(broken)).singleElement().asString().contains("page.md:3", "shout");
  }

  @Test
  void theReadmesProgramPrintsHello() throws Exception {
    assertThat(runFirstProgram("README.md")).contains("hello");
  }

  @Test
  void theGuidesProgramPrintsWhatTheGuideShows() throws Exception {
    String output = runFirstProgram("docs/guide.md");
    assertThat(output).isNotBlank();
    assertThat(read("docs/guide.md")).contains("```text\n" + output + "```");
  }

  @TestFactory
  Stream<DynamicTest> everyRecipePrintsWhatItsPageShows() throws IOException {
    List<Example> recipes = examples("docs/recipes.md");
    List<String> outputs =
        OUTPUT.matcher(read("docs/recipes.md")).results().map(block -> block.group(1)).toList();
    assertThat(recipes).isNotEmpty().hasSameSizeAs(outputs);
    assertThat(compile(recipes)).isEmpty();
    assertThat(read("docs/recipes.md")).contains(FOR_ARROW);

    return IntStream.range(0, recipes.size())
        .mapToObj(
            i ->
                dynamicTest(
                    recipes.get(i).getName(),
                    () -> assertThat(run(recipes.get(i), FOR_ARROW)).isEqualTo(outputs.get(i))));
  }

  @TestFactory
  Stream<DynamicTest> theExamplesOfCallsPrintWhatTheirPageShows() throws IOException {
    List<Example> shown =
        examples("docs/calls.md").stream().filter(each -> each.output != null).toList();
    assertThat(shown).hasSizeGreaterThanOrEqualTo(6);
    assertThat(compile(shown)).isEmpty();
    return shown.stream()
        .map(
            each ->
                dynamicTest(
                    each.getName(), () -> assertThat(runHere(each)).isEqualTo(each.output)));
  }

  private String runHere(Example statements) throws Exception {
    PrintStream usual = System.out;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    try (URLClassLoader loader = new URLClassLoader(new URL[] {classes.toUri().toURL()});
        Node node = Node.create()) {
      Class<?> type = loader.loadClass(statements.className());
      Object instance = type.getConstructor().newInstance();
      type.getField("node").set(instance, node);
      System.setOut(new PrintStream(printed, true, StandardCharsets.UTF_8));
      type.getMethod("run").invoke(instance);
    } finally {
      System.setOut(usual);
    }
    return printed.toString(StandardCharsets.UTF_8);
  }

  @Test
  void everyReasonAndEverySettingHasARow() throws IOException {
    assertThat(read("docs/errors.md"))
        .contains(Stream.of(Reason.values()).map(reason -> "| `" + reason + "` |").toList());
    Stream<String> settings =
        Stream.of(Node.Builder.class.getMethods())
            .map(Method::getName)
            .filter(name -> !name.equals("build"));
    assertThat(read("docs/configuration.md"))
        .contains(settings.map(name -> "`" + name + "(").toList());
  }

  private String runFirstProgram(String page) throws Exception {
    Example program = examples(page).stream().filter(Example::isProgram).findFirst().orElseThrow();
    assertThat(compile(List.of(program))).isEmpty();
    return run(program);
  }

  private String run(Example program, String... options) throws Exception {
    Path out = classes.resolve("out");
    Path err = classes.resolve("err");
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("--enable-native-access=ALL-UNNAMED");
    command.addAll(List.of(options));
    command.addAll(List.of("-cp", classes + ":" + CLASS_PATH, program.className()));
    Process process =
        new ProcessBuilder(command)
            .redirectOutput(out.toFile())
            .redirectError(err.toFile())
            .start();
    try {
      boolean succeeded = process.waitFor(2, TimeUnit.MINUTES) && process.exitValue() == 0;
      assertThat(succeeded).as(Files.readString(err)).isTrue();
      return Files.readString(out);
    } finally {
      process.destroyForcibly();
    }
  }

  /** Returns the errors. */
  private List<String> compile(List<Example> examples) {
    DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
    List<String> options =
        List.of("-proc:none", "--release", "17", "-cp", CLASS_PATH, "-d", classes.toString());
    ToolProvider.getSystemJavaCompiler().getTask(null, null, found, options, null, examples).call();
    return found.getDiagnostics().stream()
        .filter(each -> each.getKind() == Diagnostic.Kind.ERROR)
        .map(Object::toString)
        .toList();
  }

  private static List<Example> examples(String page) throws IOException {
    return Example.of(page, read(page));
  }

  private static String read(String page) throws IOException {
    return Files.readString(CHECKOUT.resolve(page));
  }
}
