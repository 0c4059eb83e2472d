package io.penstock.test.architecture;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.name;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.AccessTarget;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Which module and package may use which. A rule that matches no class fails. */
@Tag("once")
class ModuleRulesTest {
  private static final JavaClasses LIBRARY =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .withImportOption(location -> !location.contains("netty-loops"))
          .importPackages("io.penstock");

  private static final String[] TRANSPORT_MODULES = {"io.penstock.cma..", "io.penstock.verbs.."};
  private static final String CORE_INTERNALS = "io.penstock.internal..";
  private static final String TCP = "io.penstock.internal.tcp";
  private static final String DATAGRAMS = "io.penstock.verbs.internal.datagram..";
  private static final String METRICS = "io.penstock.metrics..";
  private static final String[] REACTIVE = {"reactor..", "org.reactivestreams.."};

  @Test
  void transportsAreWrittenOnTheApiAndTheSpiAlone() {
    noClasses()
        .that(transports())
        .should()
        .dependOnClassesThat(resideInAPackage(CORE_INTERNALS).and(not(resideInAPackage(TCP))))
        .check(LIBRARY);
    noClasses()
        .that(transports())
        .should()
        .dependOnClassesThat()
        .resideInAPackage(DATAGRAMS)
        .check(LIBRARY);
  }

  @Test
  void noTransportModuleUsesCoresInternals() {
    noClasses()
        .that(resideInAnyPackage(TRANSPORT_MODULES))
        .should()
        .dependOnClassesThat()
        .resideInAPackage(CORE_INTERNALS)
        .check(LIBRARY);
  }

  @Test
  void coreHasNoDatagramCode() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.penstock.verbs..")
        .should()
        .haveNameMatching("(?i).*(datagram|multicast).*")
        .check(LIBRARY);
  }

  @Test
  void noClassNameExistsTwice() {
    List<String> names =
        LIBRARY.stream()
            .filter(JavaClass::isTopLevelClass)
            .map(JavaClass::getSimpleName)
            .filter(name -> !name.equals("package-info"))
            .toList();
    assertThat(names).contains("Node", "CmaTransport", "VerbsTransport").doesNotHaveDuplicates();
  }

  private static DescribedPredicate<JavaClass> transports() {
    // The package io.penstock.verbs itself also holds the reactive API for datagrams.
    return resideInAnyPackage("io.penstock.cma..", "io.penstock.verbs.internal..", TCP)
        .and(not(resideInAPackage(DATAGRAMS)))
        .or(name("io.penstock.verbs.VerbsTransport"));
  }

  @Test
  void transportsAndTheSpiKnowNothingOfReactor() {
    noClasses()
        .that(transports().or(resideInAnyPackage("io.penstock.spi..")))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(REACTIVE)
        .check(LIBRARY);
  }

  @Test
  void nothingNamesATransportModuleButItself() {
    for (String module : TRANSPORT_MODULES) {
      noClasses()
          .that()
          .resideOutsideOfPackage(module)
          .should()
          .dependOnClassesThat()
          .resideInAPackage(module)
          .check(LIBRARY);
    }
  }

  @Test
  void internalPackagesFormNoCycle() {
    slices().matching("io.penstock.internal.(*)..").should().beFreeOfCycles().check(LIBRARY);
    slices().matching("io.penstock.verbs.internal.(*)..").should().beFreeOfCycles().check(LIBRARY);
  }

  @Test
  void theLibraryNeedsOnlyReactorSlf4jAndJnr() {
    classes()
        .that()
        .resideOutsideOfPackage(METRICS)
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "",
            "java..",
            "javax.crypto..",
            "javax.net.ssl..",
            "javax.security.auth.x500..",
            "jdk.net..",
            "io.penstock..",
            "reactor..",
            "org.reactivestreams..",
            "org.slf4j..",
            "org.jspecify..",
            "jnr.ffi..",
            "com.kenai.jffi..")
        .check(LIBRARY);
  }

  /** The application may have filled, replaced or disposed Reactor's shared schedulers. */
  @Test
  void theLibraryUsesNoneOfTheApplicationsSchedulers() {
    noClasses()
        .should()
        .accessTargetWhere(
            DescribedPredicate.describe(
                "runs on a shared scheduler", access -> usesSharedThreads(access.getTarget())))
        .check(LIBRARY);
  }

  private static boolean usesSharedThreads(AccessTarget target) {
    String call = target.getFullName();
    boolean timedOperator =
        call.matches("reactor\\.core\\.publisher\\.(Flux|Mono)\\.(?!block).*Duration.*");
    return (timedOperator && !call.contains("Scheduler"))
        || call.matches(".*\\.Schedulers\\.(boundedElastic|parallel|single)\\(\\)")
        || call.matches(".*\\.Retry\\.(backoff|fixedDelay)\\(.*")
        || call.matches(".*\\.(ForkJoinPool\\.commonPool|CompletableFuture\\.\\w+Async)\\(.*");
  }

  @Test
  void micrometerStaysOptional() {
    noClasses()
        .that()
        .resideOutsideOfPackage(METRICS)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(METRICS)
        .check(LIBRARY);
  }

  /** The samples are not on this class path, and need not be built, so this reads their source. */
  @Test
  void samplesUseOnlyThePublicApi() throws IOException {
    try (Stream<Path> samples = Files.list(Path.of("..", "..", "samples"))) {
      List<Path> sources = new ArrayList<>();
      // Their other folders may be changing, since Maven builds modules side by side.
      for (Path main :
          samples
              .map(sample -> sample.resolve("src/main/java"))
              .filter(Files::isDirectory)
              .toList()) {
        try (Stream<Path> files = Files.walk(main)) {
          files.filter(file -> file.toString().endsWith(".java")).forEach(sources::add);
        }
      }
      assertThat(sources).isNotEmpty();
      for (Path source : sources) {
        assertThat(Files.readAllLines(source))
            .as("%s", source)
            .noneMatch(line -> line.matches(".*io\\.penstock\\.((\\w+\\.)?internal|spi|cma)\\b.*"));
      }
    }
  }
}
