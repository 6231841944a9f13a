"""culprit doctor, in environments that hold nothing but what each test gives."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import jsonschema
from support import CULPRIT, closed_schema, run

BASH = shutil.which("bash")
BUFFER = "TORCH_NCCL_TRACE_BUFFER_SIZE"
NEW_BUFFER = "TORCH_FR_BUFFER_SIZE"
ON_TIMEOUT = "TORCH_NCCL_DUMP_ON_TIMEOUT"
DUMPS = "TORCH_NCCL_DEBUG_INFO_TEMP_FILE"
NEW_DUMPS = "TORCH_FR_DUMP_TEMP_FILE"
PIPE = "TORCH_NCCL_DEBUG_INFO_PIPE_FILE"
BLOCKING = "TORCH_NCCL_BLOCKING_WAIT"
NEW_ON_TIMEOUT = "TORCH_FR_DUMP_ON_TIMEOUT"
USE_NCCL2 = "TORCH_DIST_USE_NCCL2"
USE_TORCHCOMMS = "TORCH_DISTRIBUTED_USE_TORCHCOMMS"
SCHEMA = jsonschema.Draft7Validator(closed_schema(file="doctor.schema.json"))


def at_level(checkup, level):
    return [check["setting"] for check in checkup["checks"] if check["level"] == level]


def said(checkup, setting):
    return "\n".join(f"{check['level']}: {check['text']}" for check in checkup["checks"] if check["setting"] == setting)


class InAFolder(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.bare = {"HOME": str(self.scratch), "PATH": str(self.scratch / "tools")}
        self.good = {
            BUFFER: "2000",
            ON_TIMEOUT: "1",
            DUMPS: f"{self.scratch}/rank_",
            PIPE: f"{self.scratch}/pipe_",
            "NCCL_DEBUG": "INFO",
        }

    def doctor(self, *arguments, settings=None):
        return run("doctor", *arguments, env={**self.bare, **(settings or {})}, cwd=self.scratch)

    def checkup(self, version, settings=None, *arguments):
        done = self.doctor(*arguments, *(["--torch", version] if version else []), "--format=json", settings=settings)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        checkup = json.loads(done.stdout)
        SCHEMA.validate(checkup)
        return checkup

    def of_file(self, text, settings=None):
        (self.scratch / "job.env").write_text(text)
        return self.checkup("2.10", settings, "job.env")

    def assert_problems(self, checkup, settings):
        self.assertEqual(at_level(checkup, "problem"), settings)
        self.assertEqual(checkup["leaves_evidence"], not settings)


class Contract(InAFolder):
    def test_the_text_has_the_verdict_first_and_the_exports_last(self):
        done = self.doctor("--torch", "2.5")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertTrue(done.stdout.startswith("A hang would not leave"))
        self.assertIn(f"PROBLEM  {BUFFER}", done.stdout)
        exports = self.checkup("2.5")["exports"]
        self.assertIn(f"export {BUFFER}=2000", exports)
        self.assertEqual([line.strip() for line in done.stdout.splitlines()[-len(exports) :]], exports)

    def test_the_json_has_its_fields_and_the_worst_check_first(self):
        self.assertEqual(self.doctor("--torch", "2.10", "--format", "json", "-o", "out.json").stdout, "")
        checkup = json.loads((self.scratch / "out.json").read_text())
        self.assertEqual(set(checkup), set(SCHEMA.schema["required"]))
        self.assertEqual({tuple(check) for check in checkup["checks"]}, {("level", "setting", "text")})
        self.assertEqual([check["level"] for check in checkup["checks"]], ["problem", *["warning"] * 3, "ok"])

    def test_wrong_usage_exits_with_2(self):
        for arguments in (
            ["--torch", "latest"],
            ["--backend", "mpi"],
            ["--format", "html"],
            ["nowhere.env"],
            [self.scratch],
        ):
            done = self.doctor(*arguments)
            self.assertEqual((done.returncode, done.stdout), (2, ""), arguments)
            self.assertIn(str(arguments[-1]), done.stderr)


class Versions(InAFolder):
    def test_what_the_defaults_lack(self):
        for version, problems in [
            ("1.13.1", ["NCCL_DESYNC_DEBUG"]),
            ("2.1", ["NCCL_DESYNC_DEBUG"]),
            ("2.2", ["TORCH_NCCL_DESYNC_DEBUG"]),
            ("2.3", [BUFFER, ON_TIMEOUT]),
            ("2.6.0+cu124", [BUFFER, ON_TIMEOUT]),
            ("2.7", [BUFFER]),
            ("2.10", [BUFFER]),
            ("2.12", []),
            (None, [BUFFER, ON_TIMEOUT]),
        ]:
            with self.subTest(version):
                self.assert_problems(self.checkup(version), problems)

    def test_good_settings_need_nothing_added(self):
        for version in ("2.4", "2.8", "2.10", "2.14", "2.15", None):
            with self.subTest(version):
                checkup = self.checkup(version, self.good)
                self.assertEqual((checkup["leaves_evidence"], checkup["exports"]), (True, []))

    def test_the_newer_name_does_nothing_in_an_older_version(self):
        settings = {NEW_BUFFER: "2000", ON_TIMEOUT: "1"}
        self.assert_problems(self.checkup("2.8", settings), [])
        for version in ("2.7", None):
            self.assert_problems(self.checkup(version, settings), [BUFFER])
            self.assertIn("Nothing reads it before PyTorch 2.8", said(self.checkup(version, settings), NEW_BUFFER))

    def test_the_pipe_needs_the_older_name(self):
        settings = {NEW_BUFFER: "2000", PIPE: self.good[PIPE]}
        self.assertRegex(said(self.checkup("2.10", settings), PIPE), f"^warning: .*{BUFFER}")
        self.assertRegex(said(self.checkup("2.12", settings), PIPE), "^ok")

    def test_2_3_must_not_abort_before_it_dumps(self):
        self.assertEqual(self.checkup("2.3", self.good)["exports"], ["export TORCH_NCCL_ASYNC_ERROR_HANDLING=3"])

    def install(self, folder, version):
        (self.scratch / folder / "torch").mkdir(parents=True)
        text = f"open({str(self.scratch / 'was-run')!r}, 'w')\n__version__ = '{version}'\n"
        (self.scratch / folder / "torch" / "version.py").write_text(text)

    def test_the_version_is_found_on_the_paths_and_nothing_is_run(self):
        self.assertIsNone(self.checkup(None)["torch"])
        self.install("usr/lib/python3/dist-packages", "2.4.1")
        self.install("conda/lib/python3.11/site-packages", "2.5.1")
        self.install("venv/lib/python3.12/site-packages", "2.6.0+cu124")
        self.install("source", "2.13.0a0+git1a2b3c4")
        python = self.scratch / "usr" / "bin" / "python3"
        python.parent.mkdir()
        python.write_text(f"#!/bin/sh\n: > {self.scratch}/was-run\n")
        python.chmod(0o755)
        settings = {}
        for name, value, version in [
            ("PYTORCH_VERSION", "2.3.0a0+6ddf5cf", "2.3.0a0+6ddf5cf"),
            ("PATH", f"{self.scratch}/tools:{python.parent}", "2.4.1"),
            ("CONDA_PREFIX", f"{self.scratch}/conda", "2.5.1"),
            ("VIRTUAL_ENV", f"{self.scratch}/venv", "2.6.0+cu124"),
            ("PYTHONPATH", f"{self.scratch}/tools:{self.scratch}/source", "2.13.0a0+git1a2b3c4"),
        ]:
            settings[name] = value
            self.assertEqual(self.checkup(None, settings)["torch"], version)
        self.assert_problems(self.checkup(None, settings), [])
        self.assert_problems(self.checkup("2.7", settings), [BUFFER])
        self.assertFalse((self.scratch / "was-run").exists())


class Settings(InAFolder):
    def test_settings_that_cancel_good_ones(self):
        for version, name, value, level in [
            ("2.10", NEW_BUFFER, "0", "problem"),
            ("2.10", BUFFER, "20", "warning"),
            ("2.10", ON_TIMEOUT, "0", "problem"),
            ("2.6", BLOCKING, "1", "problem"),
            ("2.5", BLOCKING, "1", "warning"),
            ("2.10", "NCCL_BLOCKING_WAIT", "true", "problem"),
            ("2.3", "TORCH_NCCL_ENABLE_MONITORING", "0", "problem"),
            ("2.4", "TORCH_NCCL_ENABLE_MONITORING", "0", "warning"),
            ("2.10", "TORCH_NCCL_ASYNC_ERROR_HANDLING", "0", "warning"),
            ("2.10", "TORCH_FR_DUMP_DYNAMIC_FILE_NAME", "1", "warning"),
            ("2.10", "TORCH_INCLUDE_STACK_TRACE", "0", "warning"),
            ("2.10", "NCCL_DEBUG_SUBSYS", "COLL,NET", "warning"),
            ("2.10", "NCCL_DEBUG_SUBSYS", "^INIT", "warning"),
            ("2.10", "NCCL_DEBUG_FILE", "nccl.log", "warning"),
        ]:
            with self.subTest(version=version, name=name, value=value):
                checkup = self.checkup(version, {**self.good, name: value})
                self.assertIn(name, at_level(checkup, level))
                self.assert_problems(checkup, [name] if level == "problem" else [])

    def test_a_pipe_that_would_not_answer_is_not_called_ok(self):
        # With the first there is no pipe. With the second it is read once in a heartbeat period.
        for setting in ({BLOCKING: "1"}, {ON_TIMEOUT: "0"}):
            with self.subTest(setting):
                self.assertNotIn(PIPE, at_level(self.checkup("2.10", {**self.good, **setting}), "ok"))

    def test_settings_that_nothing_reads(self):
        for name, message in [
            ("NCCL_TIMEOUT", "timeout= in init_process_group"),
            ("TORCH_NCCL_TIMEOUT", "timeout= in init_process_group"),
            ("TORCH_NCCL_TRACE_BUFER_SIZE", f"did you mean {BUFFER}?"),
            ("NCCL_DUMP_ON_TIMEOUT", f"did you mean {ON_TIMEOUT}?"),
        ]:
            with self.subTest(name):
                self.assertIn(message, said(self.checkup("2.10", {**self.good, name: "1"}), name))

    def test_harmless_settings_draw_no_remark(self):
        harmless = {
            BLOCKING: "0",
            "NCCL_DEBUG_SUBSYS": "INIT,NET",
            "NCCL_DEBUG_FILE": "nccl.%h.%p.log",
            "NCCL_IB_TIMEOUT": "22",
            "NCCL_SOCKET_IFNAME": "eth0",
            "TORCH_HOME": str(self.scratch),
            "TORCH_NCCL_HEARTBEAT_TIMEOUT_SEC": "480",
        }
        self.assertEqual(self.checkup("2.10", {**self.good, **harmless}), self.checkup("2.10", self.good))


class Backends(InAFolder):
    def test_the_backend_follows_from_the_version_and_the_settings(self):
        for version, settings, backend in [
            (None, {}, "nccl-legacy"),
            ("2.14.1", {}, "nccl-legacy"),
            ("2.14.1", {USE_NCCL2: "1"}, "nccl2"),
            ("2.10", {USE_NCCL2: "1"}, "nccl-legacy"),
            ("2.15", {}, "nccl2"),
            ("2.15", {USE_NCCL2: "0"}, "nccl-legacy"),
            ("2.14.1", {USE_TORCHCOMMS: "1"}, "torchcomms"),
            ("2.7.1+cpu", {"ASCEND_HOME_PATH": "/opt"}, "hccl"),
            ("2.7.1+cu126", {"ASCEND_HOME_PATH": "/opt"}, "nccl-legacy"),
            ("2.10.0+xpu", {}, "xccl"),
            ("2.10", {"TORCH_XCCL_BLOCKING_WAIT": "1"}, "xccl"),
        ]:
            with self.subTest(version=version, settings=settings):
                self.assertEqual(self.checkup(version, settings)["backend"], backend)
        self.assertEqual(self.checkup("2.15", {}, "--backend", "hccl")["backend"], "hccl")
        self.assertEqual(self.checkup("2.15", {"ASCEND_HOME_PATH": "/opt"}, "--backend", "nccl")["backend"], "nccl2")

    def test_nccl2_takes_the_newer_name_first(self):
        self.assert_problems(self.checkup("2.15", {**self.good, NEW_ON_TIMEOUT: "0"}), [NEW_ON_TIMEOUT])
        self.assert_problems(self.checkup("2.15", {**self.good, NEW_ON_TIMEOUT: "1", ON_TIMEOUT: "0"}), [])
        self.assert_problems(self.checkup("2.15", {ON_TIMEOUT: "0"}), [ON_TIMEOUT])
        unknown = self.checkup(None, {**self.good, NEW_ON_TIMEOUT: "0"})
        self.assert_problems(unknown, [NEW_ON_TIMEOUT])
        self.assertEqual(said(unknown, ON_TIMEOUT), "")

    def test_the_older_backend_does_not_read_the_newer_name(self):
        self.assert_problems(self.checkup("2.15", {USE_NCCL2: "0", NEW_ON_TIMEOUT: "1", ON_TIMEOUT: "0"}), [ON_TIMEOUT])
        checkup = self.checkup("2.14", {NEW_ON_TIMEOUT: "0"})
        self.assert_problems(checkup, [])
        self.assertIn(f"does not read it, but {ON_TIMEOUT}", said(checkup, NEW_ON_TIMEOUT))

    def test_nccl2_reads_its_pipe_without_dump_on_timeout(self):
        self.assertRegex(said(self.checkup("2.15", {**self.good, NEW_ON_TIMEOUT: "0"}), PIPE), "^ok")

    def test_nccl2_has_no_recorder_in_2_14(self):
        self.assert_problems(self.checkup("2.14.1", {**self.good, USE_NCCL2: "1"}), [USE_NCCL2])

    def test_torchcomms_dumps_only_for_the_debug_server_and_under_its_own_names(self):
        checkup = self.checkup("2.14.1", {**self.good, USE_TORCHCOMMS: "1", "TORCHCOMM_FR_BUFFER_SIZE": "0"})
        self.assert_problems(checkup, ["TORCHCOMM_FR_BUFFER_SIZE", "TORCHCOMM_HEALTH_CHECK_WAIT_MS"])
        self.assertIn("debug server", said(checkup, "TORCHCOMM_HEALTH_CHECK_WAIT_MS"))
        self.assertIn("does not read it, but TORCHCOMM_FR_DUMP_TEMP_FILE", said(checkup, DUMPS))
        self.assertEqual([line.startswith("export TORCHCOMM_FR_") for line in checkup["exports"]], [True, True])

    def test_hccl_needs_its_recorder_its_dump_and_its_monitor_turned_on(self):
        names = [f"TORCH_HCCL_{name}" for name in ("TRACE_BUFFER_SIZE", "DUMP_ON_TIMEOUT", "ENABLE_MONITORING")]
        checkup = self.checkup("2.12", {"HCCL_EXEC_TIMEOUT": "600"})
        self.assert_problems(checkup, names)
        self.assertIn("/tmp/hccl_trace_rank_N", said(checkup, "TORCH_HCCL_DEBUG_INFO_TEMP_FILE"))
        good = self.checkup(
            "2.7", {**dict(zip(names, ("2000", "1", "1"), strict=True)), "TORCH_HCCL_HIGH_PRIORITY": "1"}
        )
        self.assert_problems(good, [])
        self.assertNotIn("NCCL", json.dumps([checkup, good]))

    def test_xccl_has_its_own_pipe_which_needs_the_newer_name(self):
        pipe = "TORCH_FR_DEBUG_INFO_PIPE_FILE"
        settings = {"TORCH_XCCL_BLOCKING_WAIT": "1", pipe: self.good[PIPE]}
        self.assertIn(f"needs {NEW_BUFFER} itself", said(self.checkup("2.12", {**settings, BUFFER: "2000"}), pipe))
        checkup = self.checkup("2.10", {**settings, NEW_BUFFER: "2000"})
        self.assert_problems(checkup, [])
        self.assertEqual(said(checkup, "TORCH_XCCL_BLOCKING_WAIT"), "")
        self.assertNotIn("NCCL", json.dumps(checkup))

    def test_rccl_is_checked_as_nccl_is(self):
        for version in ("2.7.1+rocm6.3", "2.15", None):
            settings = {**self.good, NEW_ON_TIMEOUT: "0"}
            self.assertEqual(self.checkup(version, settings, "--backend", "rccl"), self.checkup(version, settings))

    def test_gloo_records_from_2_8_and_never_dumps_by_itself(self):
        checkup = self.checkup("2.14.1", self.good, "--backend", "gloo")
        self.assertEqual((checkup["backend"], checkup["leaves_evidence"], checkup["exports"]), ("gloo", False, []))
        self.assertIn("_dump_fr_trace()", said(checkup, NEW_BUFFER))
        self.assertIn("does not read it", said(checkup, ON_TIMEOUT))
        self.assertEqual(self.checkup("2.10", {}, "--backend", "gloo")["exports"], [f"export {NEW_BUFFER}=2000"])
        self.assertIn("does not record Gloo", said(self.checkup("2.7", {}, "--backend", "gloo"), NEW_BUFFER))

    def test_a_misspelling_gets_the_name_of_its_own_backend(self):
        name = "TORCH_HCCL_TRACE_BUFER_SIZE"
        self.assertIn("did you mean TORCH_HCCL_TRACE_BUFFER_SIZE?", said(self.checkup("2.7", {name: "1"}), name))
        name = "TORCH_HCCL_NAN_CHECK"
        self.assertEqual(said(self.checkup("2.7", {name: "1"}), name), "")


class Paths(InAFolder):
    def test_a_missing_folder_is_a_problem_and_is_not_made(self):
        for name in (DUMPS, NEW_DUMPS, PIPE):
            checkup = self.checkup("2.10", {**self.good, name: f"{self.scratch}/missing/rank_"})
            self.assert_problems(checkup, [name])
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_a_folder_or_a_last_digit_is_a_poor_prefix(self):
        (self.scratch / "dumps").mkdir()
        for prefix, better in [("dumps", "dumps/rank_"), ("job48213", "job48213_")]:
            checkup = self.checkup("2.10", {**self.good, DUMPS: prefix})
            self.assertIn(f"{prefix}0", said(checkup, DUMPS))
            self.assertEqual(checkup["exports"], [f"export {DUMPS}={better}"])

    def test_a_disk_of_the_node_does_not_outlive_it(self):
        folder = self.enterContext(tempfile.TemporaryDirectory(dir="/dev/shm"))
        checkup = self.checkup("2.10", {**self.good, DUMPS: f"{folder}/rank_"})
        self.assertRegex(said(checkup, DUMPS), "^warning: .*own disk")

    def test_the_default_place_goes_by_version(self):
        for version, prefix in [
            ("2.5", "/tmp/nccl_trace_rank_"),
            ("2.8", f"{self.scratch}/.cache/torch/nccl_trace_rank_"),
            ("2.10", f"{self.scratch}/.cache/torch/comm_lib_trace_rank_"),
            ("2.12", f"{self.scratch}/cache/torch/comm_lib_trace_rank_"),
        ]:
            checkup = self.checkup(version, {"XDG_CACHE_HOME": f"{self.scratch}/cache"})
            self.assertIn(f" {prefix}N", said(checkup, DUMPS))


class EnvFiles(InAFolder):
    def test_a_script_reads_like_the_environment_that_it_sets(self):
        script = (
            "#!/bin/bash\n"
            f"RUN='{self.scratch}'\n"
            f"export {BUFFER}=0\n"
            f"  export {BUFFER}=2000 {ON_TIMEOUT}='1'  # the later line holds\n"
            f"# export {BLOCKING}=1\n"
            f'declare -x {DUMPS}="${{RUN}}/rank_"\n'
            f"{PIPE}=$RUN/pipe_\r\n"
            "ENV NCCL_DEBUG=INFO\n"
            "torchrun train.py\n"
        )
        self.assertEqual(self.of_file(script), self.checkup("2.10", self.good))

    def test_the_own_environment_does_not_count(self):
        self.assert_problems(self.of_file("", self.good), [BUFFER])

    def test_nothing_in_it_runs(self):
        checkup = self.of_file(f': > a\nX=`: > b`\nexport {DUMPS}="$(: > c)/rank_"\n')
        self.assertIn("cannot be tried", said(checkup, DUMPS))
        self.assertEqual([path.name for path in self.scratch.iterdir()], ["job.env"])

    def test_unset_takes_a_setting_back(self):
        self.assert_problems(self.of_file(f"export {BUFFER}=2000 {BLOCKING}=1\nunset {BLOCKING}\n"), [])

    def test_a_size_that_the_shell_works_out_is_not_called_off(self):
        self.assertNotIn("recorder is off", said(self.of_file(f"export {BUFFER}=${{ENTRIES:-2000}}\n"), BUFFER))

    def test_a_tilde_is_not_taken_for_the_name_of_a_folder(self):
        (self.scratch / "dumps").mkdir()
        self.assert_problems(self.of_file(f"HOME={self.scratch}\nexport {BUFFER}=2000 {DUMPS}=~/dumps/rank_\n"), [])

    def test_the_environment_of_a_running_process(self):
        command = [sys.executable, "-c", "print(flush=True); open(0).read()"]
        environment = {**self.bare, **self.good, "NOTE": f"two lines\n{BLOCKING}=1"}
        with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            checkup = self.checkup("2.10", {}, "--env-file", f"/proc/{child.pid}/environ")
        self.assertEqual(checkup, self.checkup("2.10", self.good))


class Exports(InAFolder):
    def setUp(self):
        super().setUp()
        (self.scratch / "tools").mkdir()
        (self.scratch / "tools" / "mkdir").symlink_to(shutil.which("mkdir"))

    def apply(self, version, settings):
        """Runs the exports in bash, and then doctor again."""
        script = "\n".join(["set -eu", *self.checkup(version, settings)["exports"], 'exec "$@"'])
        again = [CULPRIT, "doctor", "--format", "json", *(["--torch", version] if version else [])]
        return subprocess.run(
            [BASH, "--norc", "-c", script, "bash", *again],
            env={**self.bare, **settings},
            cwd=self.scratch,
            capture_output=True,
            text=True,
            check=False,
        )

    def assert_cleared(self, version, settings):
        done = self.apply(version, {"RUN_DIR": str(self.scratch), **settings})
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        checkup = json.loads(done.stdout)
        self.assertEqual((at_level(checkup, "problem"), checkup["exports"]), ([], []))

    def test_they_clear_what_the_defaults_lack(self):
        for version in ("2.1", "2.2", "2.3", "2.5", "2.8", "2.10", "2.12", None):
            with self.subTest(version):
                self.assert_cleared(version, {})

    def test_they_clear_harmful_settings(self):
        harmful = {NEW_BUFFER: "0", ON_TIMEOUT: "0", BLOCKING: "1", "TORCH_NCCL_ENABLE_MONITORING": "0"}
        for version in ("2.3", "2.10", "2.14", None):
            with self.subTest(version):
                self.assert_cleared(version, {**harmful, "TORCH_NCCL_ASYNC_ERROR_HANDLING": "0"})

    def test_they_clear_what_each_backend_lacks(self):
        for version, settings in [
            ("2.15", {NEW_ON_TIMEOUT: "0", NEW_BUFFER: "0"}),
            (None, {NEW_ON_TIMEOUT: "0"}),
            ("2.14.1", {**self.good, USE_NCCL2: "1"}),
            ("2.7", {"HCCL_EXEC_TIMEOUT": "600"}),
            ("2.10.0+xpu", {}),
            ("2.12.0+xpu", {}),
        ]:
            with self.subTest(version=version, settings=settings):
                self.assert_cleared(version, settings)

    def test_they_clear_a_setting_under_both_its_names(self):
        self.assert_cleared("2.10", {**self.good, BLOCKING: "1", "NCCL_BLOCKING_WAIT": "1"})

    def test_they_make_a_missing_folder_whatever_its_name(self):
        name = "-it's a `: > b`; folder"
        self.assert_cleared("2.10", {**self.good, DUMPS: f"{name}/rank_"})
        self.assertEqual(sorted(path.name for path in self.scratch.iterdir()), [name, "tools"])

    def test_without_a_run_folder_the_shell_stops_and_says_so(self):
        done = self.apply("2.10", {})
        self.assertEqual(done.stdout, "")
        self.assertIn("RUN_DIR: a shared folder", done.stderr)
