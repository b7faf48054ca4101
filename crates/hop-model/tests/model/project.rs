#![cfg(test)]

use std::fs;
use std::path::PathBuf;

use penstock_core::{Code, Result};
use penstock_hop_model::{Project, ProjectOptions, Variables};
use serde::Deserialize;
use serde_json::{Value, json};

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, Value)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, content)| folder.write(name, &format!("\u{feff}{content}")));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn open(&self, target: &str, environment: Option<&str>) -> Result<Project> {
        let config = self.path("config").display().to_string();
        Project::open(&ProjectOptions {
            target: Some(self.path(target)),
            project: None,
            environment: environment.map(str::to_owned),
            properties: vec![("HOP_CONFIG_FOLDER".into(), config), ("A".into(), "given".into())],
        })
    }
}

fn variables(names: &str, value: &str) -> Value {
    names.split(' ').map(|name| json!({"name": name, "value": value})).collect()
}

#[test]
fn a_lone_file_has_its_folder_as_home_and_a_local_engine() {
    let folder = Folder::with(&[]);
    let project = folder.open("etl/a.hpl", None).unwrap();
    assert_eq!(project.home(), folder.path("etl"));
    assert_eq!(project.variables().resolve("${A} ${file.separator}"), "given /");
    assert_eq!(project.pipeline_run_configuration(None).unwrap().engine, "Local");
    assert!(project.workflow_run_configuration(Some("remote")).is_err());
    assert!(project.warnings().is_empty());
}

#[test]
fn variables_and_metadata_come_in_hops_order() {
    let registry = json!({
        "projectConfigurations": [
            {"projectName": "sales", "projectHome": "${HOP_CONFIG_FOLDER}\\..\\child"},
            {"projectName": "base", "projectHome": "parent", "configFilename": "p.json"},
        ],
        "lifecycleEnvironments": [
            {"name": "prod", "projectName": "sales", "configurationFiles": ["${PROJECT_HOME}/e.json"]},
        ],
    });
    let own = json!({"parentProjectName": "base", "config": {"variables": variables("D", "own")}});
    let folder = Folder::with(&[
        (
            "config/hop-config.json",
            json!({"variables": variables("A B C D", "hop"), "projectsConfig": registry}),
        ),
        ("parent/p.json", json!({"config": {"variables": variables("B C D", "parent")}})),
        ("child/e.json", json!({"variables": variables("C D", "environment")})),
        ("child/project-config.json", own),
        ("parent/metadata/kind/a.json", json!("parent")),
        ("parent/metadata/kind/b.json", json!("parent")),
        ("child/metadata/kind/b.json", json!("own")),
    ]);
    let project = folder.open("elsewhere/a.hpl", Some("prod")).unwrap();
    let text = "${A} ${B} ${C} ${D} ${HOP_PROJECT_NAME} ${HOP_ENVIRONMENT_NAME}";
    assert_eq!(project.variables().resolve(text), "hop parent environment own sales prod");
    assert!(project.warnings()[0].message.contains("overrides the property A"));
    assert_eq!(project.metadata_names("kind"), ["a", "b"]);
    let found = ["a", "b", "c"].map(|name| project.metadata::<String>("kind", name).unwrap());
    assert_eq!(found, [Some("parent".into()), Some("own".into()), None]);

    let error = folder.open("child", Some("prood")).err().unwrap();
    assert_eq!(error.hint.as_deref(), Some("did you mean \"prod\"?"));
}

#[test]
fn a_project_and_its_environment_are_found_without_a_registry() {
    let folder = Folder::with(&[
        ("p/project-config.json", json!({"parentProjectName": "default", "config": null})),
        ("p/dev-env-config.json", json!({"config": {"variables": variables("B", "dev")}})),
    ]);
    for environment in ["dev", "dev-env-config.json"] {
        let project = folder.open("p/deep/er/a.hpl", Some(environment)).unwrap();
        assert_eq!(project.home(), folder.path("p"));
        assert_eq!(project.variables().resolve("${B} ${HOP_ENVIRONMENT_NAME}"), "dev dev");
        assert!(project.warnings().is_empty());
    }
}

#[test]
fn a_circle_of_parents_and_broken_json_are_errors() {
    let folder = Folder::with(&[
        ("a/project-config.json", json!({"parentProjectName": "b"})),
        ("b/project-config.json", json!({"parentProjectName": "a"})),
    ]);
    assert!(folder.open("a", None).err().unwrap().message.ends_with("a > b > a"));
    folder.write("b/project-config.json", "{\n\n,}");
    assert_eq!(folder.open("a", None).err().unwrap().position.clone().unwrap().line, Some(3));
}

#[test]
fn metadata_is_read_whatever_the_json_type() {
    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(default)]
    struct Server {
        port: u16,
        timeout: String,
        secure: bool,
        host: String,
    }
    let server = json!({"port": "25", "timeout": 9, "secure": "Y", "host": null});
    let beam = json!({"defaultSelection": true, "engineRunConfiguration": {"Beam": {}}});
    let folder = Folder::with(&[
        ("metadata/server/s.json", server),
        ("metadata/pipeline-run-configuration/beam.json", beam),
        (
            "metadata/partition/p.json",
            json!({"dynamicallyDefined": true, "numberOfPartitions": "${N}"}),
        ),
        ("metadata/variable-resolver/vault.json", json!({})),
    ]);
    let project = folder.open(".", None).unwrap();
    let wanted = Server { port: 25, timeout: "9".into(), secure: true, host: String::new() };
    assert_eq!(project.metadata("server", "s"), Ok(Some(wanted)));
    assert_eq!(project.pipeline_run_configuration(Some("")).unwrap().engine, "Beam");

    let (two, none) = (Variables::from_iter([("N", "2")]), Variables::new());
    assert_eq!(project.partitions("p", &two).unwrap(), ["Partition-1", "Partition-2"]);
    assert!(project.partitions("p", &none).unwrap_err().message.contains("${N}"));
    assert_eq!(project.refuse_resolvers("#{vault:a}", &none).unwrap_err().code, Code::Unsupported);
    assert_eq!(project.refuse_resolvers("#{other:a}", &none), Ok(()));
}

#[test]
fn a_changed_pipeline_is_read_again() {
    let folder = Folder::with(&[]);
    let project = folder.open(".", None).unwrap();
    for name in ["one", "two", "three"] {
        folder.write("a.hpl", &format!("<pipeline><info><name>{name}</name></info></pipeline>"));
        assert_eq!(project.pipeline(&folder.path("a.hpl")).unwrap().name, name);
    }
}
