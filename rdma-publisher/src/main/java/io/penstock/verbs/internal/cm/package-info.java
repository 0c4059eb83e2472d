/** The connection manager: from IP addresses to devices, routes, connections and groups. */
@NullMarked
package io.penstock.verbs.internal.cm;

import org.jspecify.annotations.NullMarked;
