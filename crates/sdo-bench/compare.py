#!/usr/bin/env python3
"""Builds sdo and its peers, serves a folder of pages from nginx, and prints each client's cost.

Needs Linux, cargo, nginx, openssl, brotli, curl, Go, and Debian's
golang-github-andybalholm-brotli-dev. The server and each client share one core.
"""

import argparse
import gzip
import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

CRATE = Path(__file__).resolve().parent
RELEASE = CRATE.parent.parent / "target" / "release"
PEERS = CRATE.parent.parent / "target" / "peers"
CONCURRENCIES = (1, 64)


@dataclass(frozen=True)
class Workload:
    name: str
    scheme: str
    encoding: str
    pages: int


WORKLOADS = (
    Workload("gzip", "http", "gzip", 1200),
    Workload("gzip, TLS", "https", "gzip", 1200),
    Workload("brotli", "http", "br", 960),
    Workload("2 KB", "http", "identity", 19200),
)


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    wall_s: float
    report: bytes


def run(*command: object, cwd: Path = CRATE, **variables: str) -> None:
    subprocess.run([str(part) for part in command], cwd=cwd, env=os.environ | variables, check=True)


def build(site: Path) -> None:
    run("cargo", "build", "--release", "--locked", "--workspace", "--bins")
    run("cargo", "build", "--release", "--locked", "--target-dir", PEERS, cwd=CRATE / "peers")
    run("go", "build", "-tags", "brotli", "-o", site / "go", "baseline.go", "brotli.go",
        cwd=CRATE / "baseline", GO111MODULE="off", GOPATH="/usr/share/gocode", CGO_ENABLED="0")


def write_site(site: Path, folder: Path) -> list[str]:
    """Stores each page in every encoding, and returns the targets that stand for them."""
    targets = []
    for number, path in enumerate(sorted(folder.rglob("*.html"))):
        page = path.read_text("utf-8-sig", "replace").encode()
        (site / f"{number}.identity").write_text(page[:2048].decode(errors="ignore"), "utf-8")
        (site / f"{number}.gzip").write_bytes(gzip.compress(page, 6))
        packed = subprocess.run(["brotli", "-q", "5"], input=page, capture_output=True, check=True)
        (site / f"{number}.br").write_bytes(packed.stdout)
        targets.append(f"https://site.example/page{number}")
    if not targets:
        raise SystemExit(f"{folder} has no .html file")
    (site / "urls").write_text("\n".join(targets))
    return targets


def trust_new_certificate(site: Path) -> None:
    """Adds it to the system's roots, so that each client loads as many as in real use."""
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
        "-nodes", "-subj", "/CN=bench", "-addext", "subjectAltName=IP:127.0.0.1",
        "-addext", "basicConstraints=CA:FALSE", "-keyout", "key.pem", "-out", "cert.pem", cwd=site)
    system = Path("/etc/ssl/certs/ca-certificates.crt").read_text()
    (site / "roots.pem").write_text(system + (site / "cert.pem").read_text())
    os.environ["SSL_CERT_FILE"] = os.environ["CURL_CA_BUNDLE"] = str(site / "roots.pem")


@contextmanager
def gateway(site: Path) -> Iterator[dict[str, str]]:
    """Runs nginx, and gives its origin for each scheme."""
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as two:
        ports = {"http": one.getsockname()[1], "https": two.getsockname()[1]}
    config = (CRATE / "nginx.conf").read_text()
    for scheme, port in ports.items():
        config = config.replace(f"@{scheme}@", str(port))
    (site / "nginx.conf").write_text(config)
    with subprocess.Popen(["nginx", "-p", site, "-e", "error.log", "-c", "nginx.conf"]) as server:
        try:
            time.sleep(0.5)
            yield {scheme: f"{scheme}://127.0.0.1:{port}" for scheme, port in ports.items()}
        finally:
            server.terminate()


def measure(command: list[object]) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen([str(part) for part in command], stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT) as child:
        assert child.stdout
        report = child.stdout.read()
        _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        raise SystemExit(f"{command} failed: {report[-500:]!r}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, report)


def clients(site: Path, origin: str, targets: list[str], work: Workload,
            concurrency: int) -> dict[str, list[object]]:
    job = ["--base", origin, "--urls", site / "urls", "-n", work.pages, "-c", concurrency,
           "--encoding", work.encoding]
    urls = (f"{origin}/?token=TOKEN&url={targets[n % len(targets)]}" for n in range(work.pages))
    (site / "curl").write_text("".join(f'url = "{url}"\noutput = /dev/null\n' for url in urls))
    ours, peers = [RELEASE / "sdo-bench", "client"], PEERS / "release" / "sdo-bench-peers"
    parallel = ["--parallel", "--parallel-max", concurrency] if concurrency > 1 else []
    return {
        "sdo, blocking": [*ours, "--driver", "ureq", *job],
        "sdo, async": [*ours, "--driver", "reqwest", *job],
        "sdo, blocking `scrape_all`": [*ours, "--driver", "ureq-all", *job],
        "sdo, async `scrape_all`": [*ours, "--driver", "reqwest-all", *job],
        "Go baseline": [site / "go", *job],
        "reqwest, `text`": [peers, "--driver", "reqwest", *job],
        "ureq, `read_to_vec`": [peers, "--driver", "ureq", *job],
        "curl, no text step": ["curl", "--silent", "--no-progress-meter", "--fail", "--compressed",
                               "-H", f"Accept-Encoding: {work.encoding}", *parallel, "-K", site / "curl"],
    }


def compare_libraries(site: Path, origins: dict[str, str], targets: list[str], rounds: int) -> None:
    micros: dict[str, list[str]] = {}
    memory: dict[str, str] = {}
    for work in WORKLOADS:
        for concurrency in CONCURRENCIES:
            commands = clients(site, origins[work.scheme], targets, work, concurrency)
            # Interleaved, so that a busy moment hits every client alike.
            runs = [{name: measure(command) for name, command in commands.items()} for _ in range(rounds)]
            reports = {name: json.loads(cost.report) for name, cost in runs[0].items() if cost.report}
            if len({report["bytes"] for report in reports.values()}) != 1:
                raise SystemExit(f"the clients read different text: {reports}")
            for name in commands:
                cpu_s = median(costs[name].cpu_s for costs in runs)
                micros.setdefault(name, []).append(f"{cpu_s / work.pages * 1e6:.0f}")
            if (work, concurrency) == (WORKLOADS[0], CONCURRENCIES[-1]):
                memory = {name: f"{report['max_rss_kb'] / 1024:.0f}" for name, report in reports.items()}

    print("CPU µs per page at concurrency 1 / 64, and peak MB on gzip at 64\n")
    print("| Client |", " | ".join(work.name for work in WORKLOADS), "| MB |")
    print("| --- |" + " ---: |" * (len(WORKLOADS) + 1))
    for name, cells in micros.items():
        pairs = (f"{one} / {many}" for one, many in zip(cells[::2], cells[1::2], strict=True))
        print(f"| {name} |", " | ".join(pairs), f"| {memory.get(name, '')} |")


def compare_commands(origins: dict[str, str], target: str) -> None:
    print("\nMilliseconds for one small page, from start to exit\n")
    print("| | `sdo scrape` | `curl` |\n| --- | ---: | ---: |")
    for scheme, origin in origins.items():
        os.environ["SDO_BASE_URL"] = origin
        sdo: list[object] = [RELEASE / "sdo", "scrape", "--token", "TOKEN", target]
        curl: list[object] = ["curl", "-sf", "--compressed", f"{origin}/?token=TOKEN&url={target}"]
        runs = [(measure(sdo).wall_s, measure(curl).wall_s) for _ in range(51)]
        print(f"| {scheme} |", " | ".join(f"{median(times) * 1e3:.1f}" for times in zip(*runs, strict=True)), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="a folder of .html files")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder)
        site.chmod(0o755)  # nginx's worker may run as another user.
        targets = write_site(site, arguments.pages)
        smallest = min(range(len(targets)), key=lambda number: (site / f"{number}.gzip").stat().st_size)
        build(site)
        trust_new_certificate(site)
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        with gateway(site) as origins:
            compare_libraries(site, origins, targets, arguments.rounds)
            compare_commands(origins, targets[smallest])


if __name__ == "__main__":
    main()
